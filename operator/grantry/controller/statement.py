"""Prints a city's ledger, and checks it against the journal."""

from grantry.money.accounts import available
from grantry.money.amounts import printed
from grantry.store import audit, ledger
from grantry.store.database import connect


def _equation(name: str, parts: dict[str, int]) -> str:
    terms = " + ".join(f"{part} {printed(amount)}" for part, amount in parts.items())
    return f"{name} {printed(sum(parts.values()))} = {terms or 'nothing'}"


async def print_statement(namespace: str, name: str) -> str | None:
    """Returns what is wrong, if anything is."""
    pool = await connect(size=1)
    async with pool, pool.acquire() as db, db.transaction(isolation="repeatable_read", readonly=True):
        if not (city := await ledger.find(db, namespace, "city", name)):
            return f"The ledger has no city {name} in the namespace {namespace}."
        accounts = await ledger.select(db, "under(a.path, $1)", city.path)
        charges, faults = await audit.spending_by_kind(db, city.id), await audit.faults(db, city.id)

    rows = [("ACCOUNT", "STATE", "LIMIT", "SPENT")]
    for each in sorted(accounts, key=lambda account: account.path):
        label = each.name if each.kind == "purse" else f"{each.kind} {each.name}"
        rows.append(
            ("  " * (len(each.path) - 1) + label, each.state, printed(each.limit), printed(each.spent))
        )
    width = max(len(row[0]) for row in rows)
    for label, state, limit, spent in rows:
        print(f"{label:{width}}  {state:9}  {limit:>14}  {spent:>14}")

    top = [each for each in accounts if len(each.path) == 2]
    free, reserved = available(city.limit, top), sum(each.reserved for each in top)
    print()
    print(_equation("pool", {"available": free, "reserved": reserved, "spent": city.spent}))
    print(_equation("journal", charges))
    if faults:
        return "The ledger does not balance:\n" + "\n".join(faults)
    print("The ledger balances to the micro-dollar.")
    return None
