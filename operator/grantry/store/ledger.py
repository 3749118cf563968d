"""The tree of accounts: opening, raising, charging and closing them.

Whatever moves a limit or a state runs inside `locked`, so a city's moves happen one at a time.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal

from grantry.money.accounts import Account, Balance, Kind, State
from grantry.store.database import Connection, Pool, Queryable


class ShortError(Exception):
    """`account` lacks `missing` micro-dollars for what was asked, once `owed` is set aside."""

    def __init__(self, account: Account, missing: int, owed: int = 0) -> None:
        self.account, self.missing, self.owed = account, missing, owed


class SuspendedError(Exception):
    """Nothing is opened or raised under a suspended account."""


async def select(db: Queryable, condition: str, *arguments: Any) -> list[Account]:
    """The accounts `a` that meet a condition, oldest first."""
    rows = await db.fetch(
        # Planned apart, or the sums' cost would hide that of reading every account in order.
        f"""with chosen as materialized (select * from accounts a where {condition})
            select a.id, a.path, a.kind, a.name, a.state, a.credit_limit, total.*,
                   a.opened_at, a.closed_at, a.forgotten
            from chosen a, lateral (
                select coalesce(sum(coalesce(kept.spent, summed.spent)), 0)::bigint,
                       coalesce(sum(summed.held), 0)::bigint
                from (select a.id, a.path where a.kind <> 'city' union all
                      select id, path from accounts where a.kind = 'city' and parent_id = a.id) part,
                     lateral (select min(spent) as spent from closed_totals where account_id = part.id) kept,
                     lateral (select sum(spent) as spent, sum(held) as held from accounts
                              where kept.spent is null and under(path, part.path)) summed
            ) total order by a.id""",
        *arguments,
    )
    return [Account(*row) for row in rows]


async def get(db: Queryable, account_id: int) -> Account:
    return (await select(db, "a.id = $1", account_id))[0]


async def find(db: Queryable, namespace: str, kind: Kind, name: str) -> Account | None:
    # A prepared plan does not know the kind, and needs `<> 'purse'` to use the index of names.
    condition = "a.namespace = $1 and a.kind = $2 and a.name = $3 and a.kind <> 'purse' and not a.retired"
    return next(iter(await select(db, condition, namespace, kind, name)), None)


async def children(db: Queryable, account_id: int) -> list[Account]:
    return await select(db, "a.parent_id = $1", account_id)


async def balance(db: Queryable, account_id: int) -> Balance:
    """Leaves out the closed calls and grants, of which an old city has thousands."""
    condition = "a.id = $1 or a.parent_id = $1 and (a.state <> 'Closed' or a.kind = 'errand')"
    account, *listed = await select(db, condition, account_id)
    return Balance(account, listed)


async def purses(db: Queryable, account_id: int) -> dict[str, Account]:
    return {
        purse.name: purse for purse in await select(db, "a.parent_id = $1 and a.kind = 'purse'", account_id)
    }


@asynccontextmanager
async def locked(pool: Pool, city_id: int) -> AsyncIterator[Connection]:
    async with pool.acquire() as db, db.transaction():
        await db.execute("select from accounts where id = $1 for no key update", city_id)
        yield db


async def insert(
    db: Connection, parent_id: int | None, namespace: str | None, kind: Kind, name: str, limit: int
) -> int:
    """Makes an account, with no check that its parent can afford it."""
    account_id: int = await db.fetchval(
        """with made as (
               insert into accounts (id, parent_id, path, namespace, kind, name, credit_limit)
               select next.id, $1, parent.path || next.id, coalesce(parent.namespace, $2), $3, $4, $5
               from nextval('accounts_id_seq') next(id) left join accounts parent on parent.id = $1
               returning id
           )
           insert into journal (account_id, kind, amount) select id, 'limit', $5 from made
           returning account_id""",
        parent_id,
        namespace,
        kind,
        name,
        limit,
    )
    return account_id


async def write_limit(db: Connection, account_id: int, limit: int) -> None:
    await db.execute(
        """with entry as (
               insert into journal (account_id, kind, amount)
               select id, 'limit', $2 - credit_limit from accounts where id = $1 and credit_limit <> $2
           )
           update accounts set credit_limit = $2 where id = $1 and credit_limit <> $2""",
        account_id,
        limit,
    )


async def make_room(db: Connection, parent_id: int, amount: int) -> None:
    """Checks that an account can give `amount` more. A closed one is reopened for just that much."""
    funds = await balance(db, parent_id)
    parent = funds.account
    if parent.state == "Closed":
        await reopen(db, parent_id, parent.used + amount)
    elif parent.state != "Open":
        raise SuspendedError
    elif (missing := amount - funds.available) > 0:
        if parent.kind != "call" or not parent.closed_at:
            raise ShortError(parent, missing)
        # A completed call has returned its budget: it only passes the pool's credit to reopened grants.
        await raise_limit(db, parent_id, parent.limit + missing)


async def open_account(db: Connection, parent_id: int, kind: Kind, name: str, limit: int) -> int:
    await make_room(db, parent_id, limit)
    return await insert(db, parent_id, None, kind, name, limit)


async def open_with_purses(
    db: Connection, parent_id: int, kind: Kind, name: str, limits: dict[str, int]
) -> int:
    account_id = await open_account(db, parent_id, kind, name, sum(limits.values()))
    for purse, limit in limits.items():
        await insert(db, account_id, None, "purse", purse, limit)
    return account_id


async def raise_limit(db: Connection, account_id: int, limit: int) -> None:
    account = await get(db, account_id)
    if limit > account.limit and account.state != "Closed":
        if account.state != "Open":
            raise SuspendedError
        await make_room(db, account.parent_id, limit - account.claim)
        await write_limit(db, account_id, limit)


async def resize_purse(db: Connection, purse_id: int, limit: int) -> None:
    """Raises a purse, or lowers it as far as what it has used allows."""
    await _lock_tree(db, purse_id)
    purse = await get(db, purse_id)
    if limit < purse.limit:
        await write_limit(db, purse_id, min(max(limit, purse.used), purse.limit))
    await raise_limit(db, purse_id, limit)


async def reopen(db: Connection, account_id: int, limit: int) -> None:
    account = await get(db, account_id)
    if account.state == "Closed":
        await make_room(db, account.parent_id, max(limit - account.used, 0))
        await write_limit(db, account_id, limit)
        await db.execute("update accounts set state = 'Open' where id = $1", account_id)


async def _lock_tree(db: Connection, account_id: int, *, closed_too: bool = False) -> list[Any]:
    """In the order that the gateway locks purses, so that neither can deadlock the other."""
    return await db.fetch(
        """select a.id, a.kind, a.held, a.state from accounts a, accounts root
           where root.id = $1 and under(a.path, root.path) and (a.state <> 'Closed' or $2)
           order by a.id for no key update of a""",
        account_id,
        closed_too,
    )


async def set_state(db: Connection, account_id: int, state: State) -> None:
    """For the account and all that is not closed below it, so that a model call need only read its purse."""
    ids = [row["id"] for row in await _lock_tree(db, account_id)]
    await db.execute(
        """update accounts set state = $2, closed_at = case when $2 = 'Closed' then now() else closed_at end
           where id = any($1)""",
        ids,
        state,
    )


async def close(db: Connection, account_id: int) -> bool:
    """Returns what the account has not spent, unless a child is still open or a model call is in flight."""
    # A late charge to a closed purse then comes wholly before the total is kept, or wholly after.
    tree = [row for row in await _lock_tree(db, account_id, closed_too=True) if row["state"] != "Closed"]
    # No new holds, so that those in flight drain even if the account cannot close yet.
    await db.execute(
        "delete from tokens where purse_id in (select id from accounts where id = $1 or parent_id = $1)",
        account_id,
    )
    if any(row["held"] or (row["kind"] != "purse" and row["id"] != account_id) for row in tree):
        return False
    await set_state(db, account_id, "Closed")
    await db.execute(
        """insert into closed_totals (account_id, spent)
           select id, (select sum(spent) from accounts where under(path, a.path)) from accounts a
           where id = $1 and cardinality(path) = 2 on conflict do nothing""",
        account_id,
    )
    return True


async def retire(db: Connection, account_id: int) -> None:
    """Frees the names of a closed account and those below it. What they spent stays spent."""
    await db.execute(
        """update accounts a set retired = true from accounts root
           where root.id = $1 and root.state = 'Closed' and under(a.path, root.path)""",
        account_id,
    )


async def charge(
    db: Connection,
    purse_id: int,
    kind: Literal["compute", "adjustment"],
    amount: int,
    key: str,
    detail: Any = None,
) -> None:
    """Books as much of `amount` as the purse has left, once a key."""
    await db.execute(
        """with purse as (
               select id, least($3, greatest(credit_limit - spent - held, 0)) as amount
               from accounts where id = $1 for no key update
           ), entry as (
               insert into journal (account_id, kind, amount, key, detail)
               select id, $2, amount, $4, $5 from purse
               on conflict (key) do nothing returning amount
           )
           update accounts set spent = spent + entry.amount from entry where id = $1""",
        purse_id,
        kind,
        amount,
        key,
        detail,
    )
