"""The Grant reconciler: fund, house, make the runs, settle, and reopen."""

from datetime import datetime, timedelta

from grantry.api.fields import seconds
from grantry.api.grant import Grant, GrantStatus
from grantry.api.run import ResearchRun
from grantry.controller import funding, grant_namespace, older_database
from grantry.controller.finalizers import set_finalizer
from grantry.controller.queue import Key
from grantry.controller.reporting import credit_of, report
from grantry.controller.requirements import require_city, require_models
from grantry.controller.snapshots import describe_work, with_files
from grantry.controller.waiting import Blocked, explain
from grantry.controller.world import World, key_of, now
from grantry.kube.wire import kind_of
from grantry.lifecycle.conditions import Readiness, listing
from grantry.manifests import resources
from grantry.manifests.namespaces import QUOTA
from grantry.money.accounts import Account, available
from grantry.money.amounts import micros, printed
from grantry.money.prices import UnknownGpuTypeError, plan_run, run_cost
from grantry.store import calls, grants, ledger


async def horizon_of(world: World, namespace: str, path: list[int]) -> datetime | None:
    """When the call that paid for a grant ends its work. A grant made directly has no horizon."""
    if len(path) < 3:
        return None
    name, awarded_at = await calls.name_and_award_time(world.db, path[1])
    call = world.cache.calls.get(namespace, name)
    return awarded_at + timedelta(seconds=seconds(call.spec.horizon)) if call else None


async def _open(world: World, grant: Grant) -> Account:
    spec, budget = grant.spec, micros(grant.spec.budget)
    if spec.proposal:
        message = "Only an award makes a grant for a proposal. Remove spec.proposal to pay from the pool."
        raise Blocked("NotAwarded", message, stalled=True)
    city, government = require_city(world, grant.namespace, spec.city)
    snapshot = describe_work(world, grant.namespace, city, spec.task, spec.environment, spec.brief)
    try:
        plan = plan_run(spec.run_template, snapshot, city.spec.models, world.settings)
    except UnknownGpuTypeError as error:
        raise Blocked("UnknownGpuType", str(error)) from None
    require_models(world, (plan.model, plan.inspector_model))
    if spec.runs and (cost := run_cost(plan)) > budget:
        message = f"A run costs {printed(cost)} in all: the budget is short by {printed(cost - budget)}."
        raise Blocked("BudgetTooSmall", message, stalled=True)
    snapshot = await with_files(world, grant.namespace, snapshot)
    async with funding.drawing_on_pool(world, government.city_id, grant, budget) as db:
        grant_id = await grants.open_grant(
            db, government.city_id, grant.name, budget, snapshot, published=True
        )
    return await ledger.get(world.db, grant_id)


async def _make_runs(world: World, grant: Grant, grant_id: int, made: int) -> Blocked | None:
    """Each is made once: a run that someone deletes does not come back to spend again."""
    for index in range(made, grant.spec.runs):
        body = resources.run(grant, index)
        name, kind = body["metadata"]["name"], kind_of(ResearchRun)
        world.cache.runs.put(
            await world.kube.create(kind, body) or await world.kube.get(kind, grant.namespace, name)
        )
        run = world.cache.runs.get(grant.namespace, name)
        if not run or run.deleting or run.spec.grant != grant.name:
            return Blocked("NameTaken", f"Another ResearchRun has the name {name}.", retry=2)
        await grants.set_runs_made(world.db, grant_id, index + 1)
    return None


async def _settle(world: World, grant: Grant, account: Account, namespace: str) -> Readiness:
    if account.state != "Closed":
        async with ledger.locked(world.db, account.city_id) as db:
            closed = await ledger.close(db, account.id)
        if not closed:
            raise Blocked("Settling", "Waits for its last pods and model calls to end.", retry=1)
        account = await ledger.get(world.db, account.id)
    expires = (account.closed_at or now()) + timedelta(seconds=seconds(world.settings.workspace_retention))
    if now() >= expires:
        await grant_namespace.remove(world, namespace)
    else:
        world.wake_at(key_of(grant), expires)
    return Readiness("Ready", "Settled", f"{printed(account.spent)} was spent, and the rest returned.")


async def _advance(world: World, grant: Grant, account: Account) -> Readiness:
    record = await grants.load(world.db, account.id)
    unmade = await _make_runs(world, grant, account.id, record.runs_made)
    unfinished = [run.name for run in world.cache.runs.under(grant.namespace, grant.name) if not run.finished]
    labels = resources.grant_labels(grant)
    if not unfinished and not unmade:
        if world.cache.quotas.get(record.namespace, QUOTA):
            await grant_namespace.keep(world, account.id, record, labels)
        return await _settle(world, grant, account, record.namespace)

    if account.state == "Closed":
        require_city(world, grant.namespace, grant.spec.city)
        async with funding.drawing(world, account.city_id, "The grant cannot reopen") as db:
            await ledger.reopen(db, account.id, max(micros(grant.spec.budget), account.limit))
    elif account.state != "Open":
        return Readiness(
            "Reconciling", "Suspended", funding.why_suspended(world, grant.namespace, grant.spec.city)
        )
    short = await funding.follow_budget(world, account, grant.spec.budget)
    await grant_namespace.keep(world, account.id, record, labels)
    if hindrance := unmade or short:
        raise hindrance
    return Readiness("Reconciling", "Active", f"Waits for the runs {listing(sorted(unfinished))}.")


async def _wake_runs(world: World, grant: Grant, account: Account | None) -> None:
    government = world.governments.get(Key("cities", grant.namespace, grant.spec.city))
    signature: list[object] = [grant.metadata.generation, government]
    if account:
        room = available(account.limit, await ledger.children(world.db, account.id))
        signature += [account.state, room, await horizon_of(world, grant.namespace, account.path)]
    if world.changed(key_of(grant), signature):
        for run in world.cache.runs.under(grant.namespace, grant.name):
            if not run.finished:
                world.queue.add(key_of(run))


async def _close(world: World, account: Account, *, retire: bool) -> None:
    async with ledger.locked(world.db, account.city_id) as db:
        if not await ledger.close(db, account.id):
            raise Blocked("Deleting", "Waits for its runs to stop.", retry=1)
        if retire:
            await grant_namespace.remove(world, (await grants.load(db, account.id)).namespace)
            await ledger.retire(db, account.id)


async def _delete(world: World, grant: Grant, account: Account | None) -> None:
    runs = world.cache.runs.under(grant.namespace, grant.name)
    own = list(filter(resources.made_by_operator, runs))
    for run in runs:
        world.queue.add(key_of(run))
        if run in own and not run.deleting:
            await world.kube.delete(kind_of(ResearchRun), grant.namespace, run.name)
    if own:
        raise Blocked("Deleting", "Waits for its runs to stop.", retry=1)
    if account:
        await _close(world, account, retire=True)
    elif grant.status.namespace:  # the ledger has lost it
        await grant_namespace.remove(world, grant.status.namespace)
    await set_finalizer(world, grant, present=False)


async def reconcile(world: World, key: Key) -> None:
    account = await ledger.find(world.db, key.namespace, "grant", key.name)
    if not (grant := world.cache.grants.get(key.namespace, key.name)):
        # The city suspends a direct grant that has lost its object. A call's would hold the call open.
        if account and account.state != "Closed" and len(account.path) > 2 and world.abandoned(key):
            await _close(world, account, retire=False)
        return
    if grant.deleting:
        await _delete(world, grant, account)
        return
    if not account and (grant.finished or grant.status.credit):
        await older_database.forgo_grant(world, grant)
        return
    await set_finalizer(world, grant, present=True)
    try:
        account = account or await _open(world, grant)
        readiness = await _advance(world, grant, account)
    except Blocked as blocked:
        funding.leave_line(world, grant, blocked)
        readiness = explain(world, grant, blocked)

    account = account and await ledger.get(world.db, account.id)
    status = GrantStatus(phase="Pending", **credit_of(account, micros(grant.spec.budget)))
    if account:
        status.namespace = await grants.namespace_of(world.db, account.id)
        status.phase = (
            "Active" if account.state == "Open" else "Settled" if account.state == "Closed" else "Suspended"
        )
    await _wake_runs(world, grant, account)
    await report(world, grant, status, readiness)
