"""What a city is known to have spent and an older database lacks.

Each loss is a purse directly under the city, which stays open until an admin acknowledges it.
"""

from datetime import datetime

from grantry.money.accounts import Account
from grantry.store import ledger
from grantry.store.database import Pool


async def clock(pool: Pool) -> datetime:
    """Later than every entry that has been read so far."""
    moment: datetime = await pool.fetchval("select date_trunc('second', now()) + interval '1 second'")
    return moment


async def _spent_after(pool: Pool, city_id: int, moment: datetime) -> int:
    amount: int = await pool.fetchval(
        """select coalesce(sum(amount), 0)::bigint from accounts a join journal j on j.account_id = a.id
           where under(a.path, array[$1::bigint]) and (a.state <> 'Closed' or a.closed_at > $2)
             and j.at > $2 and j.kind not in ('limit', 'adjustment')""",
        *(city_id, moment),
    )
    return amount


async def book_shortfall(pool: Pool, city: Account, shown: int, shown_at: datetime | None) -> None:
    """Books whatever a city has `shown` as spent beyond its ledger or, given `shown_at`, had by then."""
    later = await _spent_after(pool, city.id, shown_at) if shown_at else 0
    # Read again, and after that sum: a charge in between must not look like a loss.
    spent = (await ledger.get(pool, city.id)).spent if later else city.spent
    if (lost := shown - (spent - later)) > 0:
        async with ledger.locked(pool, city.id) as db:
            purse = await ledger.insert(db, city.id, None, "purse", f"lost before {shown}", lost)
            await ledger.charge(db, purse, "adjustment", lost, f"lost/{purse}")


async def book_pod(pool: Pool, city_id: int, job: str, seconds: int, cost: int) -> None:
    """Once for each Job."""
    async with ledger.locked(pool, city_id) as db:
        if (name := f"lost {job}") not in await ledger.purses(db, city_id):
            purse = await ledger.insert(db, city_id, None, "purse", name, cost)
            await ledger.charge(db, purse, "compute", cost, f"lost/{purse}", {"job": job, "seconds": seconds})


async def any_since(pool: Pool, account_id: int) -> bool:
    """Whether an account's city has had a loss since it was opened."""
    query = """select true from accounts a join accounts loss on loss.parent_id = a.path[1]
               where a.id = $1 and loss.kind = 'purse' and loss.id > a.id limit 1"""
    return bool(await pool.fetchval(query, account_id))


async def unacknowledged(pool: Pool, city_id: int) -> list[Account]:
    return [purse for purse in (await ledger.purses(pool, city_id)).values() if purse.state != "Closed"]


async def acknowledge(pool: Pool, city_id: int, purses: list[Account]) -> None:
    """Any grant or run of the city may have spent what was lost, so none of them may spend again."""
    async with ledger.locked(pool, city_id) as db:
        for purse in purses:
            await ledger.close(db, purse.id)
        query = "update accounts set forgotten = true where path[1] = $1 and kind in ('grant', 'run')"
        await db.execute(query, city_id)
