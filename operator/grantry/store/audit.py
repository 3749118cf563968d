"""Checks the ledger against its journal, which is written separately from the balances."""

from grantry.store.database import Queryable

_FAULTS = """
with entries as (
    select a.*,
           coalesce(sum(amount) filter (where j.kind = 'limit'), 0) as limits,
           coalesce(sum(amount) filter (where j.kind <> 'limit'), 0) as charges,
           coalesce(sum(amount) filter (where j.kind = 'overrun'), 0) as overruns
    from accounts a left join journal j on j.account_id = a.id
    where a.path[1] = $1 group by a.id
), totals as (
    select ancestor as id, sum(spent + held) as used, sum(overruns) as overruns
    from entries, unnest(path) ancestor group by ancestor
), claims as (
    select parent_id as id, bool_or(state <> 'Closed') as live,
           sum(case when state in ('Open', 'Stopping') then greatest(credit_limit, used) else used end)
               as claimed
    from entries join totals using (id) group by parent_id
)
select format('%s %s (account %s) %s', a.kind, a.name, a.id, fault)
from entries a join totals using (id) left join claims using (id), lateral (values
    (a.limits <> a.credit_limit, 'has a limit that differs from the journal'),
    (a.charges <> a.spent, 'has spending that differs from the journal'),
    (a.held <> (select coalesce(sum(amount), 0) from holds where purse_id = a.id),
     'holds more or less than its model calls in flight'),
    (a.kind <> 'city' and totals.used > a.credit_limit + totals.overruns, 'has spent past its limit'),
    (a.kind <> 'city' and claimed > a.credit_limit + totals.overruns, 'has given out more than its limit'),
    (totals.used <> (select spent from closed_totals where account_id = a.id),
     'has a total that differs from its purses'),
    (a.state = 'Closed' and (live or a.held > 0), 'is closed with work still open')
) checks(broken, fault)
where broken order by a.id
"""


async def faults(db: Queryable, city_id: int) -> list[str]:
    return [row[0] for row in await db.fetch(_FAULTS, city_id)]


async def spending_by_kind(db: Queryable, city_id: int) -> dict[str, int]:
    rows = await db.fetch(
        """select j.kind, sum(amount)::bigint from journal j join accounts a on a.id = j.account_id
           where under(a.path, array[$1::bigint]) and j.kind <> 'limit' group by j.kind order by j.kind""",
        city_id,
    )
    return {row["kind"]: row["sum"] for row in rows}
