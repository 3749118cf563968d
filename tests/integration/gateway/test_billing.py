"""Faults that other gateways have had, and the rest of what a call is charged."""

import asyncio

import pytest

from grantry.gateway import relay
from grantry.store import holds, transcripts
from tests.support.provider import KEY, WORDS


async def test_concurrent_calls_cannot_pass_a_budget_together(gateway, provider):
    purse = await gateway.purse(20_000)
    answers = await asyncio.gather(*(gateway.chat(purse, script={"pause": 0.02}) for _ in range(60)))
    assert {answer.status for answer in answers} == {200, 402}
    assert await gateway.settled(purse) == {"model": provider.tally}
    assert 18_500 < provider.tally <= 20_000
    assert provider.most_at_once > 1


@pytest.mark.parametrize("stream", [True, False])
async def test_a_client_that_leaves_is_billed_the_real_usage(gateway, provider, stream):
    purse = await gateway.purse()
    asking = asyncio.create_task(gateway.chat(purse, stream=stream, script={"wait": True, "output": 7}))
    await gateway.until(lambda: provider.under_way.total())
    if stream:
        (await asking).close()
    asking.cancel()
    await asyncio.sleep(0.1)
    assert await gateway.held(purse) > 0
    provider.go.set()
    assert await gateway.settled(purse) == {"model": provider.tally}
    [exchange] = [each async for each in transcripts.read(gateway.pool, purse.id)]
    assert exchange.answer["choices"][0]["message"]["content"] == "".join(WORDS)


async def test_a_client_that_stops_reading_is_dropped_and_billed(gateway, provider, monkeypatch):
    monkeypatch.setattr(relay, "STALL_SECONDS", 0.2)
    purse = await gateway.purse()
    async with await gateway.chat(purse, stream=True, script={"padding": 30_000}):
        assert await gateway.settled(purse) == {"model": provider.tally}


@pytest.mark.parametrize("status", [400, 404, 429, 500, 503])
async def test_a_providers_refusal_releases_the_hold(gateway, status):
    purse = await gateway.purse(2_500)  # room for one hold
    for _ in range(3):
        answer = await gateway.chat(
            purse, script={"status": status, "error": f"No, {KEY[:11]}***{KEY[-4:]}."}
        )
        assert (answer.status, await answer.json()) == (status, {"error": {"message": "No, [redacted]."}})
    assert await gateway.settled(purse) == {}
    assert (await gateway.chat(purse)).status == 200


@pytest.mark.parametrize("status", [401, 402, 403])
async def test_a_providers_verdict_on_the_key_does_not_look_like_ours(gateway, status, caplog):
    purse = await gateway.purse()
    answer = await gateway.chat(purse, script={"status": status, "error": f"Bad key {KEY}"})
    assert await gateway.refusal(answer) == (502, "provider_refused")
    assert KEY[-4:] not in await answer.text() + caplog.text
    assert await gateway.settled(purse) == {}
    assert not await holds.was_exhausted(gateway.pool, purse.id)


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        ("unpriced", (400, "unpriced_model")),
        ("keyless", (502, "provider_key")),
        ("unreachable", (502, "provider_unreachable")),
        ("removed", (404, "model_not_found")),
    ],
)
async def test_a_model_that_cannot_be_priced_or_reached_costs_nothing(gateway, provider, model, refusal):
    purse = await gateway.purse(model=model)
    assert await gateway.refusal(await gateway.chat(purse)) == refusal
    assert await gateway.settled(purse) == {}
    assert not provider.seen


async def test_cached_tokens_are_billed_once_at_their_own_price(gateway):
    purse = await gateway.purse(model="caching")
    details = {"cached_tokens": 100, "cache_write_tokens": 40}
    usage = {"prompt_tokens": 200, "completion_tokens": 30, "prompt_tokens_details": details}
    await gateway.chat(
        purse, script={"usage": usage | {"completion_tokens_details": {"reasoning_tokens": 20}}}
    )
    assert await gateway.settled(purse) == {"model": 60 * 2 + 100 * 0.2 + 40 * 2.5 + 30 * 10}


async def test_a_call_that_may_have_run_and_reports_no_usage_costs_its_hold(gateway):
    for script in ({"usage": None}, {"cut": True}, {"status": 504}):
        purse = await gateway.purse()
        await gateway.chat(purse, script=script)
        spent = await gateway.settled(purse)
        assert spent.keys() == {"estimated"}
        assert spent["estimated"] > 100 * 10


async def test_usage_above_the_hold_is_booked_as_an_overrun(gateway, provider):
    purse = await gateway.purse(5_000)
    await gateway.chat(purse, script={"output": 900})
    spent = await gateway.settled(purse)
    assert spent["model"] < 5_000 < spent["model"] + spent["overrun"] == provider.tally
    assert await gateway.refusal(await gateway.chat(purse)) == (402, "budget_exhausted")


async def test_output_is_clamped_to_what_is_left(gateway, provider):
    purse = await gateway.purse(5_000)
    assert (await gateway.chat(purse, max_tokens=100_000)).status == 200
    assert 400 < provider.seen[0].body["max_tokens"] < 500
    assert await gateway.settled(purse) == {"model": provider.tally}


async def test_exhaustion_is_remembered_until_the_limit_is_raised(gateway):
    purse = await gateway.purse(100)
    assert not await holds.was_exhausted(gateway.pool, purse.id)
    assert await gateway.refusal(await gateway.chat(purse)) == (402, "budget_exhausted")
    assert await holds.was_exhausted(gateway.pool, purse.id)
    await gateway.pool.execute("update accounts set credit_limit = 10000")
    assert not await holds.was_exhausted(gateway.pool, purse.id)
    assert (await gateway.chat(purse)).status == 200
