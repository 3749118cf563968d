"""Takes credit for an object, or says how much is missing and who can supply it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import takewhile

from grantry.api.resource import Resource
from grantry.controller.queue import Key
from grantry.controller.requirements import require_city
from grantry.controller.waiting import Blocked, NotYet
from grantry.controller.world import World, key_of
from grantry.money.accounts import Account
from grantry.money.amounts import micros, printed
from grantry.money.suspension import room_after
from grantry.store import ledger
from grantry.store.database import Connection

_OVER_POOL = "The city's pool does not cover this work at present. It resumes when the pool is raised."


def why_suspended(world: World, namespace: str, city: str) -> str:
    try:
        require_city(world, namespace, city)
    except Blocked as blocked:
        return blocked.readiness.message
    except NotYet:
        pass
    return _OVER_POOL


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
        message += f" Suspended work, which needs {printed(short.owed)}, goes first." if short.owed else ""
        raise Blocked("InsufficientCredit", message) from None
    except ledger.SuspendedError:
        raise Blocked("Suspended", _OVER_POOL) from None


async def _room(
    world: World, db: Connection, namespace: str, city_id: int, key: Key | None
) -> tuple[Account, int, int]:
    """The city, what it has for `key` after those ahead in the line, and what suspended work is owed."""
    funds = await ledger.balance(db, city_id)
    suspended = (each for each in funds.children if each.state == "Suspended")
    owed = sum(each.unused for each in suspended if world.cache.has_object(namespace, each))
    requests = world.requests.get(city_id, {})
    line = sorted(requests, key=lambda each: (requests[each][0], each))
    earlier = (requests[each][1] for each in takewhile(lambda each: each != key, line))
    return funds.account, room_after(funds.available - owed, earlier), owed


async def spare_credit(world: World, db: Connection, namespace: str, city_id: int) -> tuple[Account, int]:
    """The city, and what it has once every call and grant has had its turn."""
    city, room, _ = await _room(world, db, namespace, city_id, None)
    return city, room


@asynccontextmanager
async def drawing_on_pool(
    world: World, city_id: int, resource: Resource, amount: int
) -> AsyncIterator[Connection]:
    """For a new call or grant. Credit goes first to suspended work, then to older requests that fit."""
    _leave_lines(world, resource)  # it may have waited in another city
    requests, key = world.requests.setdefault(city_id, {}), key_of(resource)
    requests[key] = resource.metadata.creation_timestamp, amount
    async with drawing(world, city_id, f"It needs {printed(amount)}") as db:
        city, room, owed = await _room(world, db, resource.namespace, city_id, key)
        if amount > room:
            raise ledger.ShortError(city, amount - room, owed)
        yield db
        requests.pop(key, None)


def _leave_lines(world: World, resource: Resource) -> None:
    for requests in world.requests.values():
        requests.pop(key_of(resource), None)


def leave_line(world: World, resource: Resource, blocked: Blocked) -> None:
    """One that waits for something other than credit must not keep credit from others."""
    if blocked.readiness.reason not in ("InsufficientCredit", "Suspended"):
        _leave_lines(world, resource)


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
