"""A run's record, and what else its agent container reads and writes."""

import hashlib

from grantry.protocol.brief import Allowance
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.plans import RunPlan, Snapshot
from grantry.protocol.record import MAX_RECORD_BYTES, Entry
from grantry.store.database import Connection, Pool

PAGE_ENTRIES = 500
PAGE_BYTES = 4 * 2**20  # a page ends with the entry that passes this


class OutOfOrderError(Exception):
    pass


class RecordFullError(Exception):
    pass


async def append(connection: Connection | Pool, run_id: int, attempt_id: int, entry: Entry) -> None:
    """Stores the entry that follows the last one. Storing the same entry again changes nothing."""
    event = entry.event.model_dump_json().encode()
    digest = hashlib.sha256(event).digest()
    before = await connection.fetchval(
        "select total_bytes from records where run_id = $1 and number = $2", run_id, entry.number - 1
    )
    if before is None and entry.number > 1:
        raise OutOfOrderError(f"entry {entry.number} would leave a gap: there is no entry {entry.number - 1}")
    total = (before or 0) + len(event)
    if total > MAX_RECORD_BYTES:
        raise RecordFullError(f"a run's record holds at most {MAX_RECORD_BYTES:,} bytes")
    stored = await connection.fetchval(
        """insert into records (run_id, number, attempt_id, event, digest, total_bytes)
           values ($1, $2, $3, $4, $5, $6) on conflict do nothing returning digest""",
        *(run_id, entry.number, attempt_id, entry.event.to_json(), digest, total),
    ) or await connection.fetchval(
        "select digest from records where run_id = $1 and number = $2", run_id, entry.number
    )
    if stored != digest:
        raise OutOfOrderError(f"entry {entry.number} is already something else")


async def inherit(connection: Connection | Pool, run_id: int, earlier_id: int) -> None:
    """Begins a record with a finished run's. It goes a page at a time, and on from where it was cut off."""
    copy = """with last as (select coalesce(max(number), 0) as number from records where run_id = $1)
              insert into records (run_id, number, attempt_id, at, event, digest, total_bytes)
              select $1, number, attempt_id, at, event, digest, total_bytes from records
              where run_id = $2 and number > (select number from last) order by number limit $3
              on conflict (run_id, number) do nothing"""
    behind = """select max(number) > (select coalesce(max(number), 0) from records where run_id = $1)
                from records where run_id = $2"""
    while await connection.fetchval(behind, run_id, earlier_id):
        await connection.execute(copy, run_id, earlier_id, PAGE_ENTRIES)


async def read(
    connection: Connection | Pool, run_id: int, after: int = 0, limit: int = PAGE_ENTRIES
) -> list[Entry]:
    """One page; empty past the end."""
    rows = await connection.fetch(
        """with page as (
               select number, lag(total_bytes) over (order by number) as before,
                      first_value(total_bytes) over (order by number) as first
               from records where run_id = $1 and number > $2::bigint and number <= $2::bigint + $3
           )
           select number, at, event from records join page using (number)
           where run_id = $1 and (before is null or before - first < $4) order by number""",
        *(run_id, after, min(limit, PAGE_ENTRIES), PAGE_BYTES),
    )
    return [Entry.model_validate(dict(row)) for row in rows]


async def funding(connection: Connection | Pool, run_id: int) -> tuple[Snapshot, RunPlan]:
    row = await connection.fetchrow(
        """select snapshot, plan from runs join grants on grants.account_id = grant_id
           where runs.account_id = $1""",
        run_id,
    )
    assert row, "a token's run exists"
    return Snapshot.model_validate(row["snapshot"]), RunPlan.model_validate(row["plan"])


async def left(connection: Connection | Pool, purse_id: int, attempt_id: int) -> Allowance:
    row = await connection.fetchrow(
        """select greatest(0, credit_limit - spent) as credit, held,
                  seconds - extract(epoch from now() - started_at)::float8 as pod_seconds
           from accounts, attempts where accounts.id = $1 and attempts.id = $2""",
        *(purse_id, attempt_id),
    )
    assert row, "a token's purse and attempt exist"
    return Allowance.model_validate(dict(row))


async def conclude(connection: Connection | Pool, run_id: int, conclusion: Conclusion) -> None:
    """The first conclusion stands."""
    await connection.execute(
        "update runs set conclusion = $2 where account_id = $1 and conclusion is null",
        *(run_id, conclusion.to_json()),
    )
