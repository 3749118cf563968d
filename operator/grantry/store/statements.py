"""A city's ledger, for people to read."""

from grantry.money.accounts import Account, available
from grantry.protocol.statements import AccountLine, JournalEntry, JournalQuery, Statement
from grantry.store import audit, ledger
from grantry.store.database import Pool, one_moment

JOURNAL_PAGE = 5000


async def statement(pool: Pool, city: Account, depth: int) -> Statement:
    """From one snapshot, and checked against the journal whatever the depth shown."""
    async with one_moment(pool) as db:
        condition = "under(a.path, $1) and cardinality(a.path) <= $2"
        city, *below = await ledger.select(db, condition, city.path, max(depth, 1) + 1)
        charges, faults = await audit.spending_by_kind(db, city.id), await audit.faults(db, city.id)
    top = [each for each in below if len(each.path) == 2]
    reserved = sum(each.reserved for each in top)
    lines = [
        AccountLine(
            depth=len(each.path) - 1,
            kind=each.kind,
            name=each.name,
            state=each.state,
            limit=each.limit,
            reserved=reserved if each is city else each.reserved,
            spent=each.spent,
        )
        for each in sorted([city, *below], key=lambda account: account.path)
        if len(each.path) <= depth + 1
    ]
    return Statement(
        pool=city.limit,
        available=available(city.limit, top),
        reserved=reserved,
        spent=city.spent,
        charges=charges,
        faults=faults,
        accounts=lines,
    )


async def journal(pool: Pool, city: Account, after: JournalQuery) -> list[JournalEntry]:
    """One page, found through the indexes, so that the last costs no more than the first."""
    rows = await pool.fetch(
        """with page as (
               select j.* from (
                   select id from accounts where path[1] = $1 and id >= $2 order by id limit $4 + 1
               ) a, lateral (
                   select * from journal
                   where account_id = a.id and id > case when a.id = $2 then $3::bigint else 0 end
                   order by id limit $4
               ) j order by a.id, j.id limit $4
           ), names as (
               select a.id, min(up.name) filter (where up.kind = 'call') as call,
                      min(up.name) filter (where up.kind = 'grant') as "grant",
                      min(up.name) filter (where up.kind = 'run') as run,
                      min(up.name) filter (where up.kind = 'errand') as errand,
                      min(up.name) filter (where up.kind = 'purse') as purse,
                      min(p.lab) as lab, min(p.answer ->> 'title') as title
               from accounts a join accounts up on up.id = any(a.path)
               left join proposals p on p.grant_id = up.id
               where a.id in (select account_id from page) group by a.id
           )
           select page.id, account_id as account, at, kind, amount, detail::text,
                  call, "grant", run, errand, purse, lab, title
           from page join names on names.id = account_id order by account_id, page.id""",
        *(city.id, after.account, after.entry, JOURNAL_PAGE),
    )
    return [JournalEntry(**row) for row in rows]
