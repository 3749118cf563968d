"""Requests that wait for held money, or for a turn at a model with a maxConcurrent."""

import asyncio

from grantry.gateway import admission
from grantry.store.turns import Turn, share_turns


async def test_calls_wait_for_held_money_and_are_not_clamped(gateway, provider):
    purse = await gateway.purse(50_000)
    calls = [gateway.chat(purse, max_tokens=1_000, script={"output": 1}) for _ in range(300)]
    assert {answer.status for answer in await asyncio.gather(*calls)} == {200}
    assert {seen.body["max_tokens"] for seen in provider.seen} == {1_000}
    assert provider.most_at_once <= 4
    assert await gateway.settled(purse) == {"model": provider.tally}


async def test_a_wait_that_lasts_too_long_is_a_429(gateway, provider, monkeypatch):
    poor, rich = await gateway.purse(2_500), await gateway.purse(model="narrow")
    holders = [
        asyncio.create_task(gateway.chat(each, script={"wait": True, "output": 1}))
        for each in (poor, rich, rich)
    ]
    await gateway.until(lambda: len(provider.seen) == 3)
    monkeypatch.setattr(admission, "PATIENCE_SECONDS", 0.3)
    answers = await asyncio.gather(gateway.chat(poor), gateway.chat(poor), gateway.chat(rich))
    assert [await gateway.refusal(each) for each in answers] == [(429, "budget_held")] * 2 + [
        (429, "model_busy")
    ]
    assert all(each.headers["retry-after"] for each in answers)
    monkeypatch.undo()
    provider.go.set()
    await asyncio.gather(*holders)
    assert [(await gateway.chat(each)).status for each in (poor, rich)] == [200, 200]


async def test_max_concurrent_covers_all_replicas(gateway, serve_gateway, provider):
    urls = gateway.url, await serve_gateway()
    busy, quiet = await gateway.purse(model="narrow"), await gateway.purse(model="narrow")
    flood = [
        asyncio.create_task(gateway.chat(busy, url=urls[n % 2], script={"who": "busy", "wait": True}))
        for n in range(30)
    ]
    await gateway.until(lambda: gateway.pool.fetchval("select count(*) = 30 from turns"))
    late = asyncio.create_task(gateway.chat(quiet, url=urls[1], script={"who": "quiet"}))
    await gateway.until(lambda: gateway.pool.fetchval("select count(*) = 31 from turns"))
    await gateway.until(lambda: len(provider.seen) == 2)
    provider.go.set()
    assert {answer.status for answer in await asyncio.gather(late, *flood)} == {200}
    assert provider.most_at_once == 2
    await gateway.until(lambda: gateway.pool.fetchval("select count(*) = 0 from turns"))


async def test_purses_take_turns_however_many_requests_one_has_queued(pool):
    waiting = dict.fromkeys(range(50), 1) | {50: 2, 51: 2, 52: 3}
    served = []
    for _ in range(7):
        [number] = await share_turns(pool, 1, "narrow", 1, [Turn(*each, False) for each in waiting.items()])
        served.append(waiting.pop(number))
    assert sorted(served[:3]) == [1, 2, 3]
    assert sorted(served[3:5]) == [1, 2]


async def test_a_free_place_goes_to_the_purse_with_the_fewest_under_way(pool):
    assert await share_turns(pool, 1, "narrow", 3, [Turn(n, 1, False) for n in range(9)]) == {0, 1, 2}
    assert await share_turns(pool, 2, "narrow", 3, [Turn(n, 2, False) for n in range(9)]) == set()
    assert await share_turns(pool, 1, "narrow", 3, [Turn(n, 1, n == 2) for n in range(2, 9)]) == {2}
    assert await share_turns(pool, 2, "narrow", 3, [Turn(n, 2, False) for n in range(9)]) == {0, 1}


async def test_a_purse_that_waits_for_money_keeps_no_turn(gateway, provider):
    poor, rich = await gateway.purse(2_500, "narrow"), await gateway.purse(model="narrow")
    calls = [asyncio.create_task(gateway.chat(poor, script={"wait": True, "output": 1})) for _ in range(4)]
    await gateway.until(lambda: provider.seen)
    assert (await gateway.chat(rich)).status == 200
    provider.go.set()
    assert {answer.status for answer in await asyncio.gather(*calls)} == {200}
