"""What costs a sandbox no money cannot take the replica from other runs."""

import asyncio

import aiohttp
import pytest

from grantry.gateway import models, throttle
from hack.loopback.gateway import Purse


@pytest.fixture(autouse=True)
def one_free_request(monkeypatch):
    """Its cost takes longer to earn back than any test lasts."""
    monkeypatch.setattr(throttle, "REQUEST_SECONDS", 100)


async def is_kept_waiting(asking):
    try:
        await asyncio.wait_for(asking, 0.3)
    except TimeoutError:
        return True
    return False


FREE = {
    "refused": lambda gateway, purse: gateway.chat(purse, n=5),
    "refused by the provider": lambda gateway, purse: gateway.chat(purse, script={"status": 400}),
    "counting": lambda gateway, purse: gateway.post(purse, "messages/count_tokens", {"messages": []}),
    "listing": lambda gateway, purse: gateway.session.get(f"{gateway.url}/v1/models", headers=purse.headers),
}


@pytest.mark.parametrize("ask", FREE.values(), ids=FREE)
async def test_free_requests_wait_but_not_paid_ones_or_those_of_others(gateway, ask):
    greedy, other, ours = await gateway.purse(), await gateway.purse(), await gateway.purse(scope="agent")
    status = (await ask(gateway, greedy)).status
    assert await is_kept_waiting(ask(gateway, greedy))
    assert (await gateway.chat(greedy)).status == 200
    assert {(await ask(gateway, purse)).status for purse in (other, ours, ours)} == {status}


async def test_requests_with_no_valid_token_wait_by_their_address(gateway):
    assert (await gateway.chat(Purse(0, "made-up"))).status == 401
    assert await is_kept_waiting(gateway.chat(Purse(0, "another")))
    assert (await FREE["listing"](gateway, await gateway.purse())).status == 200
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(local_addr=("127.0.0.2", 0))
    ) as elsewhere:
        assert (await elsewhere.get(f"{gateway.url}/v1/models")).status == 401


async def test_those_that_wait_are_all_answered(gateway, monkeypatch):
    monkeypatch.setattr(throttle, "REQUEST_SECONDS", 0.001)
    monkeypatch.setattr(throttle, "BURST_SECONDS", 0)
    purse, loop = await gateway.purse(), asyncio.get_running_loop()
    began = loop.time()
    answers = await asyncio.gather(*(FREE["listing"](gateway, purse) for _ in range(31)))
    assert {answer.status for answer in answers} == {200}
    assert loop.time() - began > 0.29


async def test_a_sandbox_whose_bodies_take_long_to_parse_waits_before_the_next(
    gateway, provider, monkeypatch
):
    monkeypatch.setattr(models, "REQUEST_SECONDS", 0)
    monkeypatch.setattr(throttle, "SHARE", 1e-9)
    monkeypatch.setattr(throttle, "BURST_SECONDS", 0)
    greedy, ours = await gateway.purse(), await gateway.purse(scope="deliberation")
    assert (await gateway.chat(greedy)).status == 200
    assert await is_kept_waiting(gateway.chat(greedy))
    assert [(await gateway.chat(ours)).status for _ in range(2)] == [200, 200]
    assert len(provider.seen) == 3
