"""What becomes of a paper: clearing it, publishing it, and the standings that follow."""

from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager

import asyncpg

from grantry.api.run import PaperStanding
from grantry.society.standing import Check, standing_among
from grantry.store.database import Connection, Queryable


@asynccontextmanager
async def _changing(db: Queryable, city_id: int) -> AsyncIterator[Connection]:
    """One change at a time, so that two verdicts which arrive together each see the other."""
    async with AsyncExitStack() as stack:
        connection = await stack.enter_async_context(db.acquire()) if isinstance(db, asyncpg.Pool) else db
        await stack.enter_async_context(connection.transaction())
        await connection.execute("select pg_advisory_xact_lock(hashtext('library'), hashint8($1))", city_id)
        yield connection


async def _standing(db: Connection, run_id: int) -> PaperStanding:
    """Only published verifications count, or a standing would give an unpublished result away.

    Nor has a lab a say on its own paper at one remove, by refuting a refutation.
    """
    rows = await db.fetch(
        """with recursive tree (run_id, labs) as (
               select run_id, array[lab] from papers where run_id = $1
               union all
               select p.run_id, labs || lab from tree join papers p on verifies = tree.run_id
               where visible(p, city_id, null) and array_position(labs, lab) is null
           )
           select run_id, verifies, listing->>'verification', p.call_id, s.paper is not null
           from tree join papers p using (run_id)
                left join settling_calls s on (s.paper, s.call_id) = (verifies, p.call_id)
           where run_id <> $1""",
        run_id,
    )
    return standing_among(run_id, [(number, subject, Check(*check)) for number, subject, *check in rows])


async def _weigh_again(db: Connection, subjects: Collection[int | None]) -> None:
    """These papers, those that they verify, and so on."""
    rows = await db.fetch(
        """with recursive line (id) as (
               select unnest($1::bigint[]) union select verifies from line join papers on run_id = id
           ) select id from line where id is not null""",
        list(subjects),
    )
    for (run_id,) in rows:
        query = "update papers set standing = $2, changed = true where run_id = $1 and standing <> $2"
        await db.execute(query, run_id, await _standing(db, run_id))


async def is_decided(db: Queryable, run_id: int, cleared: bool | None) -> bool:
    query = """select decided_at is not null and p.cleared is not distinct from $2
               from runs join papers p on run_id = account_id where run_id = $1"""
    return bool(await db.fetchval(query, run_id, cleared))


async def decide(db: Queryable, run_id: int, cleared: bool | None, *, at_once: bool) -> None:
    """Clears a result, rejects it or, with None, leaves it to a ruling.

    With `at_once`, a cleared paper waits for no conference.
    """
    city_id = await db.fetchval("select path[1] from accounts where id = $1", run_id)
    async with _changing(db, city_id) as connection:
        await connection.execute("update runs set decided_at = now() where account_id = $1", run_id)
        subject = await connection.fetchval(
            """update papers set cleared = $2, changed = true, published_at = coalesce(
                   published_at, case when $2 and $3 and has_paper and not benchmark then now() end)
               where run_id = $1 returning verifies""",
            *(run_id, cleared, at_once),
        )
        await _weigh_again(connection, [subject])


async def publish(db: Queryable, city_id: int, names: Collection[str] | None = None) -> list[str]:
    """Opens cleared papers to every lab, and gives those that were not open before.

    With no names, that is all of them but the benchmarks'.
    """
    async with _changing(db, city_id) as connection:
        chosen, arguments = ("not benchmark", []) if names is None else ("name = any($2)", [list(names)])
        rows = await connection.fetch(
            f"""update papers set published_at = now(), changed = true
                where city_id = $1 and cleared and has_paper and published_at is null and {chosen}
                returning name, verifies""",
            city_id,
            *arguments,
        )
        await _weigh_again(connection, [row["verifies"] for row in rows])
    return sorted(row["name"] for row in rows)


async def cite(db: Connection, city_id: int, call_id: int, names: Collection[str]) -> None:
    """As a call opens: publishes what it cites, with the checks made of that, and notes the disputes."""
    query = "select run_id from papers where city_id = $1 and name = any($2)"
    cited = [row[0] for row in await db.fetch(query, city_id, list(names))]
    checks = await db.fetch("select name from papers where verifies = any($1)", cited)
    await publish(db, city_id, [*names, *(row[0] for row in checks)])
    await db.execute(
        """insert into settling_calls (paper, call_id)
           select run_id, $2 from papers where standing = 'Disputed' and run_id = any($1)""",
        *(cited, call_id),
    )


async def take_changes(db: Queryable) -> list[tuple[str, str, str | None]]:
    """The namespace, run and lab of each paper whose standing or publication changed since the last call."""
    rows = await db.fetch(
        """update papers p set changed = false from accounts a
           where a.id = run_id and run_id in (select run_id from papers where changed for update skip locked)
           returning p.namespace, a.name, lab"""
    )
    return [(row[0], row[1], row[2]) for row in rows]
