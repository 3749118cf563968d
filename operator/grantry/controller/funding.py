"""Takes credit for an object, or says how much is missing and who can supply it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from grantry.api.resource import Resource
from grantry.controller.reporting import Blocked
from grantry.controller.world import World, key_of
from grantry.money.accounts import Account, available
from grantry.money.amounts import micros, printed
from grantry.money.suspension import room_after
from grantry.store import ledger
from grantry.store.database import Connection

SUSPENDED = "The city's pool does not cover this work at present. It resumes when the pool is raised."


@asynccontextmanager
async def drawing(world: World, city_id: int, purpose: str) -> AsyncIterator[Connection]:
    """A ledger transaction whose refusals become conditions."""
    try:
        async with ledger.locked(world.db, city_id) as db:
            yield db
    except ledger.ShortError as short:
        source = short.account
        lever = "pool" if source.kind == "city" else "budget"
        owner = f"{source.kind.title()} {source.name}"
        message = f"{purpose}: the {lever} of {owner} is short by {printed(short.missing)}."
        raise Blocked("InsufficientCredit", message) from None
    except ledger.SuspendedError:
        raise Blocked("Suspended", SUSPENDED) from None


@asynccontextmanager
async def drawing_on_pool(
    world: World, city_id: int, resource: Resource, amount: int
) -> AsyncIterator[Connection]:
    """For a new call or grant. Credit goes first to those that have waited longer and fit."""
    requests, key = world.requests.setdefault(city_id, {}), key_of(resource)
    requests[key] = resource.metadata.creation_timestamp, amount
    async with drawing(world, city_id, f"It needs {printed(amount)}") as db:
        city = await ledger.get(db, city_id)
        line = sorted(requests, key=lambda each: (requests[each][0], each))
        earlier = (requests[each][1] for each in line[: line.index(key)])
        room = room_after(available(city.limit, await ledger.children(db, city_id)), earlier)
        if amount > room:
            raise ledger.ShortError(city, amount - room)
        yield db
        del requests[key]


def leave_line(world: World, resource: Resource, blocked: Blocked) -> None:
    """One that waits for something other than credit must not keep credit from others."""
    if blocked.readiness.reason not in ("InsufficientCredit", "Suspended"):
        for requests in world.requests.values():
            requests.pop(key_of(resource), None)


async def follow_budget(world: World, account: Account, budget: float) -> Blocked | None:
    """Raises an account to its object's budget. Work goes on meanwhile if it cannot."""
    if account.state != "Open" or (wanted := micros(budget)) <= account.limit:
        return None
    try:
        async with drawing(world, account.city_id, f"The budget cannot rise to {printed(wanted)} yet") as db:
            await ledger.raise_limit(db, account.id, wanted)
    except Blocked as blocked:
        return blocked
    return None
