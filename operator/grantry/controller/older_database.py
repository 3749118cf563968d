"""What happens when the cluster is ahead of the ledger, because an older database was restored.

The city is frozen, and statuses keep their figures, so that all can go on if a later database is found.
If an admin acknowledges the loss instead, whatever may have spent it ends.
"""

from contextlib import suppress

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.resource import Credit
from grantry.controller.reporting import report
from grantry.controller.requirements import require_city
from grantry.controller.waiting import Blocked, NotYet, explain
from grantry.controller.world import World, key_of, now
from grantry.lifecycle.conditions import Readiness
from grantry.lifecycle.pods import PodView
from grantry.manifests.names import FINALIZER, HOURLY
from grantry.money.accounts import Account
from grantry.money.amounts import dollars, micros, printed
from grantry.money.prices import compute_cost
from grantry.store import calls, cities, ledger, losses, runs

FORGOTTEN = (
    "The platform is at fault: an older database was restored, which may lack what this work did and spent. "
    "Only a new Grant or Call funds it again."
)
_ANY_DEADLINE = 10**9  # stopping a pod has lowered its own


async def freeze(world: World, city: City, account: Account) -> Readiness | None:
    """Why the city is frozen, if it is."""
    shown = micros(city.status.credit.spent) if city.status.credit else 0
    # While no controller ran, the gateway may have spent enough on an older database to hide the gap.
    shown_at = None if key_of(city) in world.governments else city.status.counted_at
    await losses.book_shortfall(world.db, account, shown, shown_at)
    if not (purses := await losses.unacknowledged(world.db, account.id)):
        return None
    name, lost = f"{city.namespace}/{city.name}", sum(purse.spent for purse in purses)
    if micros(world.settings.acknowledged_spending.get(name, 0)) == lost:
        await losses.acknowledge(world.db, account.id, purses)
        return None
    message = (
        f"The ledger was found {printed(lost)} behind this city's spending. The city is frozen until "
        "an admin restores a later database, or sets the chart's acknowledgedSpending "
        f"for {name} to {dollars(lost):.6f}, which ends the runs under way."
    )
    return Readiness("Stalled", "LedgerBehind", message)


async def _lost_since(world: World, owner: Call | Grant, account_id: int) -> bool:
    """Without a loss, a status that shows more comes from an older database that stood in for this one."""
    with suppress(Blocked):
        require_city(world, owner.namespace, owner.spec.city)  # waits for `freeze` to have looked
    return await losses.any_since(world.db, account_id)


async def has_lost(world: World, call: Call) -> bool:
    """Whether the ledger lacks a call, its award, or some of what its writing and reviewing cost."""
    shown = call.status
    if not shown.credit and not shown.awarded_at:
        return False
    if not (kept := await calls.deliberation(world.db, call.namespace, call.name)):
        return True
    if shown.awarded_at or kept.awarded:
        return not kept.awarded
    return micros(shown.deliberation_spent or 0) > kept.spent and await _lost_since(world, call, kept.call_id)


async def forgo_call(world: World, call: Call) -> None:
    """To go on would pay for the same answers, or the same grants, again."""
    account = await ledger.find(world.db, call.namespace, "call", call.name)
    if account and account.state != "Closed":
        world.deliberator.dismiss(account.id)
        async with ledger.locked(world.db, account.city_id) as db:
            if not await ledger.close(db, account.id):
                raise NotYet
    if not call.finished:
        reason, lost = ("AwardLost", "award") if call.status.awarded_at else ("Forgotten", "latest work")
        message = f"The database is from before this call's {lost}. Restore a later one, or delete the call."
        await report(world, call, call.status, Readiness("Stalled", reason, message))


async def forgo_grant(world: World, grant: Grant) -> None:
    """For one that was funded, and has no account."""
    if grant.finished:
        return
    status = grant.status.model_copy(update={"phase": "Suspended"})
    try:
        require_city(world, grant.namespace, grant.spec.city)
    except Blocked as blocked:
        await report(world, grant, status, explain(world, grant, blocked))
        return
    status.phase, status.credit = "Settled", status.credit and Credit(spent=status.credit.spent)
    await report(world, grant, status, Readiness("Ready", "Forgotten", FORGOTTEN))
    for run in world.cache.runs.under(grant.namespace, grant.name):
        world.queue.add(key_of(run))


async def was_billed(world: World, namespace: str, account: Account, pod: PodView | None) -> bool:
    """Whether a later database has billed a pod that this one has as live. The city's loss covers it."""
    run = world.cache.runs.get(namespace, account.name)
    if not run or not run.status.spent or micros(run.status.spent.total) <= account.spent:
        return False
    if pod and FINALIZER in pod.raw["metadata"].get("finalizers", []):
        return False
    grant = world.cache.grants.get(namespace, run.spec.grant)
    return grant is not None and await _lost_since(world, grant, account.id)


async def bill_unknown_pod(world: World, city: City, pod: PodView) -> None:
    """No status shows the time of a pod before it is billed, so the city's loss does not cover it yet."""
    hourly = int(pod.raw["metadata"].get("annotations", {}).get(HOURLY, 0))
    ending = pod.ending(_ANY_DEADLINE, now())
    if not ending or not (cost := compute_cost(hourly, ending.seconds)):
        return
    if not await runs.has_job(world.db, pod.namespace, pod.job):
        account = await cities.find_or_open(world.db, city.namespace, city.name)
        await losses.book_pod(world.db, account.id, pod.job, ending.seconds, cost)
        world.queue.add(key_of(city))
