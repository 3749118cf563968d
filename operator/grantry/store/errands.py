"""The accounts of errands: model work that a city pays for outside any call."""

from grantry.money.accounts import Account
from grantry.store import ledger
from grantry.store.calls import DELIBERATION
from grantry.store.database import Connection, Queryable


def account_name(city: str, errand: str) -> str:
    return f"{city}/{errand}"


async def find(db: Queryable, namespace: str, city: str, errand: str) -> Account | None:
    return await ledger.find(db, namespace, "errand", account_name(city, errand))


async def open_round(db: Connection, namespace: str, city: Account, errand: str, amount: int) -> Account:
    """Sets `amount` aside for a new or a closed errand, and returns its purse."""
    if account := await find(db, namespace, city.name, errand):
        account_id, limit = account.id, account.used + amount
        if account.state == "Closed":
            await ledger.reopen(db, account_id, limit)
            await ledger.reopen(db, (await ledger.purses(db, account_id))[DELIBERATION].id, limit)
    else:
        name = account_name(city.name, errand)
        account_id = await ledger.open_with_purses(db, city.id, "errand", name, {DELIBERATION: amount})
    return (await ledger.purses(db, account_id))[DELIBERATION]


async def failures(db: Queryable, account_id: int, stamp: str, questions: list[str]) -> dict[str, str]:
    rows = await db.fetch(
        "select question, problem from bad_answers where call_id = $1 and stamp = $2 and question = any($3)",
        account_id,
        stamp,
        questions,
    )
    return {row["question"]: row["problem"] for row in rows}
