"""A closed commitment's total is kept, and follows whatever still happens below it."""

from grantry.store import audit, cities, ledger
from grantry.store.database import connect
from grantry.store.schema import migrate


async def test_a_kept_total_follows_a_late_charge_and_a_reopening(database):
    async with await connect(database.url()) as pool:
        await migrate(pool)
        city = (await cities.find_or_open(pool, "totals", "city")).id
        await cities.govern(pool, city, 1000, lambda _: True)

        async def spent_and_kept():
            assert await audit.faults(pool, city) == []
            kept = await pool.fetchval("select spent from closed_totals where account_id = $1", grant)
            return (await ledger.get(pool, city)).spent, kept

        async with ledger.locked(pool, city) as db:
            grant = await ledger.open_with_purses(db, city, "grant", "first", {"model": 100})
            purse = (await ledger.purses(db, grant))["model"].id
            await ledger.charge(db, purse, "compute", 30, "totals/first")
            assert await ledger.close(db, grant)
        assert await spent_and_kept() == (30, 30)

        async with ledger.locked(pool, city) as db:
            await ledger.charge(db, purse, "compute", 5, "totals/late")
        assert await spent_and_kept() == (35, None)

        async with ledger.locked(pool, city) as db:
            assert await ledger.close(db, grant)
            await ledger.reopen(db, grant, 100)
        assert await spent_and_kept() == (35, None)

        async with ledger.locked(pool, city) as db:
            assert await ledger.close(db, grant)
        await pool.execute("update closed_totals set spent = 1 where account_id = $1", grant)
        assert "has a total that differs" in str(await audit.faults(pool, city))
