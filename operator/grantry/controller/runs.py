"""The ResearchRun reconciler: sets a run's credit aside, then follows `lifecycle.runs.next_step`."""

from datetime import datetime

from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.run import ResearchRun, RunStatus
from grantry.controller import funding, pods
from grantry.controller.attempts import Site
from grantry.controller.grants import horizon_of
from grantry.controller.queue import Key
from grantry.controller.reporting import Blocked, explain, report, set_finalizer
from grantry.controller.requirements import require_city, require_models
from grantry.controller.world import World, key_of, now
from grantry.lifecycle.conditions import Readiness
from grantry.lifecycle.results import concluded, final_readiness, is_cleared, run_status
from grantry.lifecycle.runs import (
    PHASES,
    Begin,
    Bill,
    FindPod,
    Finish,
    Halt,
    MakeJob,
    RunFacts,
    Stop,
    Wait,
    next_step,
)
from grantry.manifests.resources import made_by_operator
from grantry.money.accounts import Account
from grantry.money.amounts import printed
from grantry.money.prices import UnknownGpuTypeError, plan_run, run_cost
from grantry.store import grants, holds, ledger, library, refusals, runs

_PAUSED = "The run waits while spec.suspend is true."


async def _horizon(world: World, key: Key, run: ResearchRun | None, grant_path: list[int]) -> datetime | None:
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


async def _fund(world: World, run: ResearchRun) -> Account | Finish:
    grant = world.cache.grants.get(run.namespace, run.spec.grant)
    if not grant or grant.deleting:
        raise Blocked("GrantNotFound", f"There is no Grant {run.spec.grant} in this namespace.")
    if not (payer := await ledger.find(world.db, run.namespace, "grant", grant.name)):
        raise Blocked("AwaitingGrant", f"Waits for the Grant {grant.name} to be funded.")
    horizon = await _horizon(world, key_of(run), run, payer.path)
    if horizon and now() >= horizon:
        return Finish(
            phase="Failed", stop_reason="Horizon", message="The call's horizon passed before it was funded."
        )
    world.wake_at(key_of(run), horizon)
    if run.spec.suspend:
        raise Blocked("Suspended", _PAUSED)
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


def _halt(
    world: World, key: Key, run: ResearchRun | None, grant: Grant | None, account: Account
) -> Halt | None:
    if not run:
        return Halt("Deleted" if world.abandoned(key) else "Suspended", "The ResearchRun is gone.")
    if run.deleting or (grant and grant.deleting):
        return Halt("Deleted", "The run or its grant was deleted.")
    if not grant:
        return Halt("Suspended", f"There is no Grant {run.spec.grant} in this namespace.")
    if account.state != "Open":
        return Halt("Suspended", funding.SUSPENDED)
    return Halt("Paused", _PAUSED) if run.spec.suspend else None


async def _advance(
    world: World, key: Key, run: ResearchRun | None, account: Account
) -> tuple[Site, runs.RunRecord, Wait | Finish]:
    """Takes steps until the run must wait, or has ended."""
    grant = world.cache.grants.get(key.namespace, run.spec.grant) if run else None
    horizon = await _horizon(world, key, run, account.path[:-1])
    while True:
        funded, record = await grants.load(world.db, account.parent_id), await runs.load(world.db, account.id)
        live = next((each for each in record.attempts if not each.ending), None)
        facts = RunFacts(
            plan=record.plan,
            attempts=record.attempts,
            pod=next(iter(world.cache.pods.under(funded.namespace, live.job)), None) if live else None,
            conclusion=record.conclusion,
            graded=record.grading is not None,
            inspected=record.inspection is not None,
            exhausted=bool(record.conclusion) and await _exhausted(world, account),
            halt=_halt(world, key, run, grant, account),
            horizon=horizon,
        )
        site = Site(world, key.namespace, account, funded, facts)
        if live and facts.pod and facts.pod.started_at and not live.started_at:
            await runs.mark_launched(world.db, live.id, facts.pod.started_at)
        step = record.finish or next_step(facts, now())
        try:
            match step:
                case Begin() if grant:
                    await site.begin(grant, step)
                case MakeJob() if grant:
                    await site.make_job(grant, step.attempt)
                case FindPod():
                    await site.find_pod(step)
                case Stop():
                    await pods.stop(world, step.pod, step.why)
                case Bill():
                    await site.bill(step.attempt, step.ending)
                case Finish() if not record.finish:
                    await _finish(site, concluded(step, funded.snapshot, record.grading, record.inspection))
                case _:
                    assert isinstance(step, Wait | Finish)
                    return site, record, step
        except Blocked as blocked:
            world.queue.add_after(key, blocked.retry)
            world.wake_at(key, horizon if horizon and horizon > now() else None)
            stage = (
                step.stage
                if isinstance(step, Begin)
                else record.attempts[-1].stage
                if record.attempts
                else "agent"
            )
            phase = "Suspended" if blocked.readiness.reason == "Suspended" else PHASES[stage]
            return site, record, Wait(phase, blocked.readiness.reason, blocked.readiness.message)


async def _exhausted(world: World, account: Account) -> bool:
    async with world.db.acquire() as db:
        return await holds.was_exhausted(db, (await ledger.purses(db, account.id))["model"].id)


async def _finish(site: Site, outcome: Finish) -> None:
    async with ledger.locked(site.world.db, site.account.city_id) as db:
        closed = await runs.finish(db, site.account.id, outcome)
    if not closed:
        raise Blocked("Settling", "Waits for its last model calls to be settled.", retry=1)


async def _show(
    world: World, run: ResearchRun, site: Site, record: runs.RunRecord, step: Wait | Finish
) -> None:
    purses = await ledger.purses(world.db, site.account.id)
    status = run_status(site.facts, step, site.funded.snapshot, record.grading, purses, now())
    async with world.db.acquire() as db:
        status.blocked_requests = await refusals.count(db, site.account.id) or None
    if isinstance(step, Wait):
        await report(world, run, status, Readiness("Reconciling", step.reason, step.message))
        return
    cleared = is_cleared(step, run.spec.ruling)
    if cleared != record.cleared:
        await runs.set_cleared(world.db, site.account.id, cleared)
        if lab := await library.lab_of(world.db, site.account.parent_id):
            world.queue.add(Key(Lab.plural, run.namespace, lab))
    status.cleared = bool(cleared)
    await report(
        world, run, status, final_readiness(step, record.conclusion, record.grading, record.inspection)
    )


async def reconcile(world: World, key: Key) -> None:
    account = await ledger.find(world.db, key.namespace, "run", key.name)
    run = world.cache.runs.get(key.namespace, key.name)
    if run and not run.deleting:
        if run.finished and not account:
            return  # it was never funded, or its grant is gone: it must not start now
        await set_finalizer(world, run, present=True)
        try:
            funded = account or await _fund(world, run)
        except Blocked as blocked:
            status = RunStatus(phase="Suspended" if run.spec.suspend else "Pending")
            await report(world, run, status, explain(world, run, blocked))
            return
        if isinstance(funded, Finish):
            status = RunStatus(phase=funded.phase, stop_reason=funded.stop_reason)
            await report(world, run, status, final_readiness(funded))
            return
        account = funded

    if account:
        site, record, step = await _advance(world, key, run, account)
        if isinstance(step, Wait):
            world.wake_at(key, step.until)
        if run and (isinstance(step, Wait) or not run.deleting):
            await _show(world, run, site, record, step)
            return
        if run:
            async with ledger.locked(world.db, account.city_id) as db:
                await ledger.retire(db, account.id)
    if run:
        await set_finalizer(world, run, present=False)
