"""Sets a new run's whole cost aside from its grant."""

from datetime import datetime

from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.controller import funding
from grantry.controller.grants import horizon_of
from grantry.controller.older_database import FORGOTTEN
from grantry.controller.queue import Key
from grantry.controller.requirements import require_city, require_models
from grantry.controller.waiting import Blocked
from grantry.controller.world import World, key_of, now
from grantry.lifecycle.runs import Finish
from grantry.manifests.resources import made_by_operator
from grantry.money.accounts import Account
from grantry.money.amounts import printed
from grantry.money.prices import UnknownGpuTypeError, plan_run, run_cost
from grantry.store import grants, ledger, runs

PAUSED = "The run waits while spec.suspend is true."


async def run_horizon(
    world: World, key: Key, run: ResearchRun | None, grant_path: list[int]
) -> datetime | None:
    """A run that the mayor adds after the horizon is meant to run."""
    horizon = await horizon_of(world, key.namespace, grant_path)
    added = run.metadata.creation_timestamp if run and not made_by_operator(run) else None
    return None if horizon and added and added > horizon else horizon


async def _earlier_run(world: World, run: ResearchRun, grant_id: int) -> int | None:
    if not (name := run.spec.resume_from):
        return None
    earlier = await ledger.find(world.db, run.namespace, "run", name)
    if not earlier or earlier.parent_id != grant_id:
        raise Blocked("RunNotFound", f"The Grant {run.spec.grant} has no run {name} to resume from.", retry=5)
    if earlier.state != "Closed":
        raise Blocked("AwaitingRun", f"Waits for {name} to end.")
    return earlier.id


def _is_forgotten(run: ResearchRun, grant: Grant, payer: Account | None) -> bool:
    """Only what has been funded has `spent` or `credit` in its status."""
    return bool(run.status.spent or (payer.forgotten if payer else grant.status.credit))


async def fund(world: World, run: ResearchRun) -> Account | Finish:
    grant = world.cache.grants.get(run.namespace, run.spec.grant)
    if not grant or grant.deleting:
        raise Blocked("GrantNotFound", f"There is no Grant {run.spec.grant} in this namespace.")
    payer = await ledger.find(world.db, run.namespace, "grant", grant.name)
    if _is_forgotten(run, grant, payer):
        require_city(world, run.namespace, grant.spec.city)  # a frozen one may yet get a later database
        return Finish(phase="Failed", stop_reason="Forgotten", message=FORGOTTEN)
    if not payer:
        raise Blocked("AwaitingGrant", f"Waits for the Grant {grant.name} to be funded.")
    horizon = await run_horizon(world, key_of(run), run, payer.path)
    if horizon and now() >= horizon:
        return Finish(
            phase="Failed", stop_reason="Horizon", message="The call's horizon passed before it was funded."
        )
    world.wake_at(key_of(run), horizon)
    if run.spec.suspend:
        raise Blocked("Suspended", PAUSED)
    city, _ = require_city(world, run.namespace, grant.spec.city)
    if payer.state == "Closed":
        raise Blocked("AwaitingGrant", f"Waits for the Grant {grant.name} to reopen.")
    template = grant.spec.run_template.model_copy(
        update={"limits": run.spec.limits} if run.spec.limits else {}
    )
    try:
        plan = plan_run(
            template, (await grants.load(world.db, payer.id)).snapshot, city.spec.models, world.settings
        )
    except UnknownGpuTypeError as error:
        raise Blocked("UnknownGpuType", str(error), stalled=True) from None
    require_models(world, (plan.model, plan.inspector_model))
    plan.seed, plan.resume_from = run.spec.seed, await _earlier_run(world, run, payer.id)
    async with funding.drawing(world, payer.city_id, f"The run needs {printed(run_cost(plan))}") as db:
        run_id = await runs.open_run(db, payer.id, run.name, plan)
    world.queue.add(key_of(grant))  # its quota must grow
    return await ledger.get(world.db, run_id)
