import asyncio

import asyncpg
import pytest

from grantry.protocol.doors import token_digest
from grantry.store import refusals
from grantry.store.database import connect
from grantry.store.schema import PROXY_ROLE
from hack.loopback.egress import add_sandbox


@pytest.fixture
async def as_proxy(pool, database):
    connections = await connect(database.url(PROXY_ROLE))
    yield connections
    connections.terminate()


async def test_a_flood_is_counted_in_full_kept_in_part_and_hides_no_other_reason(pool, as_proxy):
    (run, token), (other, _) = await add_sandbox(pool, {}), await add_sandbox(pool, {})
    digest = token_digest(token)
    urls = [f"https://a.example/{number}\0\ud800{'x' * 9000}" for number in range(300)]
    await asyncio.gather(*(refusals.record(as_proxy, digest, "NotListed", url) for url in urls))
    for _ in range(2):
        await refusals.record(as_proxy, digest, "Blocked", "https://a.example/withheld")

    kept = await refusals.listed(pool, run)
    assert (await refusals.count(pool, run), await refusals.count(pool, other)) == (302, 0)
    assert len(kept) == 102
    assert max(len(refusal.url) for refusal in kept) == 500
    assert [refusal[:3] for refusal in kept[-2:]] == [
        ("NotListed", "", 200),
        ("Blocked", "https://a.example/withheld", 2),
    ]


async def test_the_proxy_has_no_right_on_any_table(pool, as_proxy):
    await add_sandbox(pool, {})
    for statement in (
        "update accounts set credit_limit = 1000000",
        "delete from refusals",
        "select snapshot from grants",
        "create table mine (id int)",
    ):
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await as_proxy.execute(statement)
    tables = await pool.fetch(
        "select relname from pg_class where relnamespace = 'public'::regnamespace"
        " and relkind in ('r', 'v', 'p')"
        " and (has_any_column_privilege($1, oid, 'select, insert, update')"
        " or has_table_privilege($1, oid, 'delete, truncate'))",
        PROXY_ROLE,
    )
    functions = await pool.fetch(
        "select proname from pg_proc where prosecdef and has_function_privilege($1, oid, 'execute')",
        PROXY_ROLE,
    )
    assert [row[0] for row in tables + functions] == ["sandbox_rules", "record_refusal"]
    assert "withheld" not in str(await as_proxy.fetch("select * from sandbox_rules"))
