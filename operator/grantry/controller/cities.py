"""The City reconciler: tells the ledger the pool, and shows the balance."""

from typing import cast

from grantry.api.call import Call
from grantry.api.city import City, CityCredit, CityStatus
from grantry.api.errand import ErrandStatus
from grantry.api.grant import Grant
from grantry.api.resource import Printed
from grantry.controller import city_errands, errands, older_database
from grantry.controller.queue import Key
from grantry.controller.reporting import report
from grantry.controller.requirements import require_models
from grantry.controller.waiting import Blocked
from grantry.controller.world import Government, World, key_of
from grantry.lifecycle.conditions import Readiness, listing
from grantry.money.accounts import Account, Balance
from grantry.money.amounts import dollars, micros, printed
from grantry.money.suspension import pool_under_cap
from grantry.protocol.memory import CONFERENCE_ERRAND
from grantry.store import cities, ledger, losses
from grantry.store.errands import account_name

_HINDRANCES = ("InsufficientCredit", "ModelUnavailable")


async def _pool(world: World, city: City) -> int:
    """The mayor's figure, or what the namespace's maxPool leaves of it."""
    tenant, pool = world.settings.tenants.get(city.namespace), micros(city.spec.pool)
    if not tenant or tenant.max_pool is None:
        return pool
    # Deleted cities count too: a new name must not bring a new allowance.
    taken = {each.name: each.spent for each in await cities.in_namespace(world.db, city.namespace)}
    for other in world.cache.cities.under(city.namespace):
        if (other.metadata.creation_timestamp, other.name) < (city.metadata.creation_timestamp, city.name):
            taken[other.name] = max(taken.get(other.name, 0), micros(other.spec.pool))
    taken.pop(city.name, None)
    return pool_under_cap(pool, micros(tenant.max_pool), taken.values())


def _readiness(world: World, city: City, funds: Balance) -> Readiness:
    live = [each for each in funds.children if each.state != "Closed" and each.kind != "errand"]
    orphans = [
        f"{each.kind} {each.name}" for each in live if not world.cache.has_object(city.namespace, each)
    ]
    waiting = [
        each.name for each in live if each.state != "Open" and world.cache.has_object(city.namespace, each)
    ]
    suspended = {"until the pool covers them": waiting, "because their objects are gone": orphans}
    notes = [f"Suspended {why}: {listing(names)}." for why, names in suspended.items() if names]
    between_calls = (world.errand_statuses.get(key) for key in city_errands.keys(city.namespace, city.name))
    notes += [each.message for each in between_calls if each and each.reason in _HINDRANCES]
    if funds.account.limit < micros(city.spec.pool):
        notes.insert(0, f"The namespace's maxPool limits the pool to {printed(funds.account.limit)}.")
    if city.spec.suspend:
        return Readiness("Ready", "Suspended", "Nothing is spent while spec.suspend is true.")
    if funds.available < 0:
        short = f"The pool is {printed(-funds.available)} below what is spent and reserved."
        return Readiness("Reconciling", "Overcommitted", " ".join([short, *notes]))
    try:
        require_models(world, dict(city.spec.models).values())
    except Blocked as blocked:
        return blocked.readiness
    return Readiness("Ready", "Active", " ".join(notes) or "The city is open for calls.")


def _errand_status[A: ErrandStatus](
    world: World, city: City, kind: str, shown: A | None, spent: int
) -> A | None:
    """After a restart the status stands, until the errand's own reconciler has looked."""
    latest = cast(A | None, world.errand_statuses.get(Key(kind, city.namespace, city.name), shown))
    return latest and latest.model_copy(update={"spent": dollars(spent)})


def _status(world: World, city: City, funds: Balance) -> CityStatus:
    def spent_on(errand: str) -> int:
        prefix = account_name(city.name, errand)
        return sum(each.spent for each in funds.children if each.name.startswith(prefix))

    amounts = {"available": funds.available, "reserved": funds.reserved, "spent": funds.account.spent}
    return CityStatus(
        phase="Suspended" if city.spec.suspend else "Overcommitted" if funds.available < 0 else "Active",
        credit=CityCredit(
            pool=dollars(funds.account.limit), **{name: dollars(each) for name, each in amounts.items()}
        ),
        memory=_errand_status(
            world, city, city_errands.MEMORY, city.status.memory, spent_on(city_errands.MEMORY)
        ),
        conferences=_errand_status(
            world, city, city_errands.CONFERENCES, city.status.conferences, spent_on(CONFERENCE_ERRAND)
        ),
        printed=Printed(
            budget=printed(funds.account.limit), **{name: printed(each) for name, each in amounts.items()}
        ),
    )


def _wants_nothing(member: Call | Grant) -> bool:
    """Whether it is a grant at work with all of its budget."""
    return isinstance(member, Grant) and member.seen and member.reason == "Active"


def _wake_members(world: World, key: Key, government: Government | None, funds: Balance | None) -> None:
    accounts = funds.children if funds else []
    held_up = [(each.id, each.state) for each in accounts if each.state not in ("Open", "Closed")]
    open_ids = [each.id for each in accounts if each.state == "Open"]
    # Every grant that opens or settles moves the balance, so that alone must not wake all the others.
    concerns_all = world.changed(key, (government, held_up))
    if world.changed(key, (funds and funds.available, open_ids), "balance") or concerns_all:
        members: list[Call | Grant] = [
            *world.cache.calls.under(*key[1:]),
            *world.cache.grants.under(*key[1:]),
        ]
        for member in members:
            if not member.finished and (concerns_all or not _wants_nothing(member)):
                world.queue.add(key_of(member))
        for owner in (*world.errand_owners.pop(key, ()), *city_errands.keys(*key[1:])):
            world.queue.add(owner)


async def _govern(world: World, key: Key, city_id: int, pool: int, *, may_spend: bool) -> Balance:
    def may_run(account: Account) -> bool:
        return may_spend and (account.kind == "errand" or world.cache.has_object(key.namespace, account))

    errands_closed = await errands.close_idle(world, await cities.open_errands(world.db, city_id))
    funds = await cities.govern(world.db, city_id, pool, may_run)
    if any(each.state == "Stopping" for each in funds.children):
        world.queue.add_after(key, 0.5)
    elif not errands_closed:
        world.queue.add_after(key, 2)  # its owner may be gone by the time that the round ends
    return funds


async def reconcile(world: World, key: Key) -> None:
    if not (city := world.cache.cities.get(key.namespace, key.name)):
        funds = None
        if account := await ledger.find(world.db, key.namespace, "city", key.name):
            funds = await _govern(world, key, account.id, account.limit, may_spend=False)
        _wake_members(world, key, None, funds)
        return

    account = await cities.find_or_open(world.db, key.namespace, key.name)
    frozen, pool = await older_database.freeze(world, city, account), await _pool(world, city)
    stopped = (
        frozen.message if frozen else f"The City {city.name} is suspended." if city.spec.suspend else None
    )
    funds = await _govern(world, key, account.id, pool, may_spend=pool > 0 and not stopped)
    government = world.governments[key] = Government(
        city.metadata.uid, city.metadata.generation, account.id, stopped
    )
    _wake_members(world, key, government, funds)
    if frozen:  # the old figures are the evidence, so they stay
        await report(world, city, city.status.model_copy(update={"phase": "Suspended"}), frozen)
        return
    status, shown = _status(world, city, funds), city.status
    unchanged = shown.credit and micros(shown.credit.spent) == funds.account.spent
    status.counted_at = shown.counted_at if unchanged else await losses.clock(world.db)
    await report(world, city, status, _readiness(world, city, funds))
