"""What a trace is about."""

from datetime import datetime
from typing import NamedTuple

from grantry.store.database import Pool


class Subject(NamedTuple):
    id: int
    namespace: str
    kind: str
    name: str
    opened_at: datetime


class EndedRun(NamedTuple):
    purse_id: int
    at: datetime
    verdict: str | None
    failure: str | None


async def subject_of(pool: Pool, purse_id: int) -> Subject:
    """The run, call or errand that a purse belongs to."""
    row = await pool.fetchrow(
        """select id, namespace, kind, name, opened_at from accounts
           where id = (select coalesce(parent_id, id) from accounts where id = $1)""",
        purse_id,
    )
    assert row, "accounts are never deleted"
    return Subject(*row)


async def claim_ended_runs(pool: Pool, limit: int) -> list[EndedRun]:
    """Gives each to one replica, once. Those that ended long ago, when tracing was off, are passed over."""
    rows = await pool.fetch(
        """with claimed as (
               update runs set traced = true where account_id in (
                   select account_id from runs where ending is not null and not traced
                   order by account_id desc limit $1 for no key update skip locked)
               returning account_id, ending
           )
           select purse.id, run.closed_at, ending->>'verdict',
                  case when ending->>'phase' = 'Failed' then ending->>'stopReason' end
           from claimed join accounts run on run.id = account_id
                join accounts purse on (purse.parent_id, purse.kind, purse.name) = (run.id, 'purse', 'model')
           where run.closed_at > now() - interval '1 hour' """,
        limit,
    )
    return [EndedRun(*row) for row in rows]
