"""Who may call what, and requests that are refused before they cost anything."""

import asyncio
import io

import asyncpg
import pytest

from grantry.gateway import bodies
from grantry.store.database import connect
from grantry.store.holds import HoldRequest, Settlement, trade
from grantry.store.schema import GATEWAY_ROLE, PROXY_ROLE
from hack.loopback.gateway import Purse


async def test_a_token_calls_only_its_own_model_and_only_while_it_exists(gateway, provider):
    purse = await gateway.purse()
    assert [(await gateway.chat(purse, model=name)).status for name in ("default", "acme-1")] == [200, 200]
    assert await gateway.refusal(await gateway.chat(purse, model="narrow")) == (404, "model_not_found")
    for state, refusal in [
        ("Stopping", (429, "suspended")),
        ("Suspended", (429, "suspended")),
        ("Closed", (401, "invalid_token")),
    ]:
        await gateway.pool.execute("update accounts set state = $1", state)
        assert await gateway.refusal(await gateway.chat(purse)) == refusal
    await gateway.pool.execute("update accounts set state = 'Open'; delete from tokens")
    for stranger in (purse, Purse(0, "made-up"), Purse(0, "")):
        assert await gateway.refusal(await gateway.chat(stranger)) == (401, "invalid_token")
    grader = await gateway.purse(model=None, scope="grader")
    assert await gateway.refusal(await gateway.chat(grader)) == (403, "wrong_scope")
    assert len(provider.seen) == 2


async def test_other_paths_fields_and_headers_do_not_reach_the_provider(gateway, provider):
    purse = await gateway.purse()
    for path in ("files", "embeddings", "batches", "responses/compact", "messages/batches"):
        assert await gateway.refusal(await gateway.post(purse, path, {})) == (404, "unsupported_path")
    answer = await gateway.chat(purse, n=5)
    assert (answer.status, (await answer.json())["error"]["param"]) == (400, "n")
    assert not provider.seen
    headers = {"OpenAI-Project": "other", "anthropic-beta": "context-1m-2025-08-07, interleaved-thinking"}
    await gateway.post(purse, "messages", {"messages": []}, headers=headers)
    assert "openai-project" not in provider.seen[0].headers
    assert provider.seen[0].headers["anthropic-beta"] == "interleaved-thinking"


async def test_a_body_over_the_limit_is_refused(gateway):
    purse = await gateway.purse()

    async def undeclared():
        for _ in range(33):
            yield bytes(2**20)

    for data in (io.BytesIO(bytes(bodies.MAX_BODY + 1)), undeclared()):
        answer = await gateway.session.post(f"{gateway.url}/v1/messages", data=data, headers=purse.headers)
        assert await gateway.refusal(answer) == (413, "request_too_large")


async def test_one_purse_cannot_fill_the_gateways_memory(gateway, provider, monkeypatch):
    monkeypatch.setattr(bodies, "PURSE_BYTES", 150_000)
    greedy, other = await gateway.purse(), await gateway.purse()
    first = asyncio.create_task(gateway.chat(greedy, "x" * 100_000, script={"wait": True}))
    await gateway.until(lambda: provider.seen)
    assert await gateway.refusal(await gateway.chat(greedy)) == (429, "too_many_requests")
    assert (await gateway.chat(other)).status == 200
    provider.go.set()
    await first
    assert (await gateway.chat(greedy)).status == 200


FORBIDDEN = [
    "update accounts set credit_limit = credit_limit + 1",
    "update accounts set spent = 0",
    "update accounts set held = 0",
    "update accounts set state = 'Open'",
    "insert into accounts (path, namespace, kind, name, credit_limit) values ('{}', 'a', 'purse', 'b', 9)",
    "delete from accounts",
    "insert into journal (account_id, kind, amount) values (1, 'limit', 9)",
    "insert into tokens (digest, scope, purse_id) values ('a', 'agent', 1)",
    "update tokens set model = 'other'",
    "delete from holds",
    "update holds set amount = 0",
    "delete from transcripts",
    "update transcript_links set data = ''",
    "select settle('{}')",
    "select hold(1, '{}')",
    "create table accounts_too (id int)",
]


@pytest.mark.parametrize("role", [GATEWAY_ROLE, PROXY_ROLE])
async def test_the_doors_roles_cannot_change_a_limit_lower_spending_or_make_tokens(pool, database, role):
    async with await connect(database.url(role)) as own:
        for statement in FORBIDDEN:
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await own.execute(statement)
        if role == PROXY_ROLE:
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await trade(own, 1)


async def test_nor_can_the_gateways_one_function(rig, database):
    purse, other = await rig.purse(1_000), await rig.purse(1_000)
    digest = await rig.pool.fetchval("select digest from tokens where purse_id = $1", purse.id)
    async with await connect(database.url(GATEWAY_ROLE), size=1) as own:
        await own.execute("create temp table accounts as select 1 as id, 10^9 as credit_limit")
        asked = [HoldRequest("a", purse.id, digest, 0, 5_000), HoldRequest("b", other.id, digest, 1, 1)]
        assert list(map(tuple, await trade(own, 1, requests=asked))) == [("held", 1_000), ("gone", 0)]
        with pytest.raises(asyncpg.CheckViolationError):
            await trade(own, 1, requests=[HoldRequest("c", purse.id, digest, -9, -9)])
        for purse_id, kind, cost in [(purse.id, "model", -5), (purse.id, "limit", 5), (other.id, "model", 5)]:
            await trade(own, 1, [Settlement("a", purse_id, kind, cost, None)])
            assert await rig.held(purse) == 1_000
        for cost in (700, 700, 0):
            await trade(own, 1, [Settlement("a", purse.id, "model", cost, None)] * 2)
    assert (await rig.settled(purse), await rig.settled(other)) == ({"model": 700}, {})
