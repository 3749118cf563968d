"""The top of the ledger: a city's pool, and which of its commitments run."""

from collections.abc import Callable

from grantry.money.accounts import Account, Balance, Kind
from grantry.money.suspension import next_states
from grantry.store import ledger, tokens
from grantry.store.database import Pool


async def find_or_open(pool: Pool, namespace: str, name: str) -> Account:
    """The account of this name: new and empty, or the one that an earlier City of the name left."""
    if account := await ledger.find(pool, namespace, "city", name):
        return account
    async with pool.acquire() as db:
        return await ledger.get(db, await ledger.insert(db, None, namespace, "city", name, 0))


async def govern(pool: Pool, city_id: int, limit: int, may_run: Callable[[Account], bool]) -> Balance:
    """Sets the pool, and suspends or resumes commitments to fit it, in one transaction."""
    async with ledger.locked(pool, city_id) as db:
        await ledger.write_limit(db, city_id, limit)
        funds = await ledger.balance(db, city_id)
        busy = await db.fetch(
            """select a.path[2] from attempts join accounts a on a.id = run_id
               where ended_at is null and a.path[1] = $1""",
            city_id,
        )
        allowed = {each.id for each in funds.children if each.state != "Closed" and may_run(each)}
        changes = next_states(funds.room, funds.children, allowed, {row[0] for row in busy})
        for account_id, state in changes.items():
            await ledger.set_state(db, account_id, state)
        await tokens.renew_restored(db, city_id)
        return await ledger.balance(db, city_id) if changes else funds


async def open_errands(pool: Pool, city_id: int) -> list[Account]:
    return await ledger.select(
        pool, "a.parent_id = $1 and a.kind = 'errand' and a.state <> 'Closed'", city_id
    )


async def in_namespace(pool: Pool, namespace: str) -> list[Account]:
    condition = "a.namespace = $1 and a.kind = 'city' and not a.retired"
    return await ledger.select(pool, condition, namespace)


async def live_accounts(pool: Pool) -> dict[tuple[Kind, str, str], int]:
    """Every call, grant and run that is not closed, and its city, with what its open purses have spent."""
    rows = await pool.fetch(
        """select a.kind, a.namespace, a.name, sum(live.spent)::bigint
           from accounts live join accounts a
                on a.id = any(live.path) and a.kind not in ('purse', 'errand') and not a.retired
           where live.state <> 'Closed' and live.kind <> 'city' group by a.id"""
    )
    return {(kind, namespace, name): used for kind, namespace, name, used in rows}
