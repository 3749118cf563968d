"""The ResearchRun reconciler: follows `lifecycle.runs.next_step`."""

from grantry.api.grant import Grant
from grantry.api.run import ResearchRun, RunStatus
from grantry.controller import couriers, funding, library, older_database, pods
from grantry.controller.attempts import Site
from grantry.controller.finalizers import set_finalizer
from grantry.controller.queue import Key
from grantry.controller.reporting import report
from grantry.controller.run_funding import PAUSED, fund, run_horizon
from grantry.controller.waiting import Blocked, explain
from grantry.controller.world import World, now
from grantry.lifecycle.conditions import Readiness
from grantry.lifecycle.pods import Trouble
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
from grantry.money.accounts import Account
from grantry.store import grants, holds, ledger, refusals, runs


def _halt(
    world: World, key: Key, run: ResearchRun | None, grant: Grant | None, account: Account
) -> Halt | None:
    if not run:
        return Halt("Deleted" if world.abandoned(key) else "Suspended", "The ResearchRun is gone.")
    if run.deleting or (grant and grant.deleting):
        return Halt("Deleted", "The run or its grant was deleted.")
    if run.finished or account.forgotten:
        return Halt("Forgotten", older_database.FORGOTTEN)
    if not grant:
        return Halt("Suspended", f"There is no Grant {run.spec.grant} in this namespace.")
    if account.state != "Open":
        return Halt("Suspended", funding.why_suspended(world, grant.namespace, grant.spec.city))
    return Halt("Paused", PAUSED) if run.spec.suspend else None


async def _advance(
    world: World, key: Key, run: ResearchRun | None, account: Account
) -> tuple[Site, runs.RunRecord, Wait | Finish]:
    """Takes steps until the run must wait, or has ended."""
    grant = world.cache.grants.get(key.namespace, run.spec.grant) if run else None
    horizon = await run_horizon(world, key, run, account.path[:-1])
    funded = await grants.load(world.db, account.parent_id)
    while True:
        record = await runs.load(world.db, account.id)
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
                    if lost := await site.begin(grant, step):
                        await _finish(site, lost)
                    funded = await grants.load(world.db, account.parent_id)  # it may have mended an image
                case MakeJob() if grant:
                    await site.make_job(grant, step.attempt)
                case FindPod():
                    await site.find_pod(step)
                case Stop():
                    await pods.stop(world, step.pod, step.why)
                case Wait(reason="Unschedulable") if facts.pod and not await site.has_volume(account.id):
                    await pods.stop(world, facts.pod, Trouble("Disrupted", "Its volume was deleted."))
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
            earlier = record.attempts[-1].stage if record.attempts else "agent"
            stage = step.stage if isinstance(step, Begin) else earlier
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
    if run.finished and (isinstance(step, Wait) or step.stop_reason == "Forgotten"):
        return  # its status is all that is left of its result
    purses = await ledger.purses(world.db, site.account.id)
    status = run_status(site.facts, step, site.funded.snapshot, record.grading, purses, now())
    async with world.db.acquire() as db:
        status.blocked_requests = await refusals.count(db, site.account.id) or None
    if isinstance(step, Wait):
        await report(world, run, status, Readiness("Reconciling", step.reason, step.message))
        return
    await library.enter(world, run, site.account, is_cleared(step, run.spec.ruling), status)
    await report(
        world, run, status, final_readiness(step, record.conclusion, record.grading, record.inspection)
    )
    await couriers.follow(site, run)


async def reconcile(world: World, key: Key) -> None:
    account = await ledger.find(world.db, key.namespace, "run", key.name)
    run = world.cache.runs.get(key.namespace, key.name)
    if run and not run.deleting:
        if run.finished and not account:
            return  # it was never funded, or its grant is gone: it must not start now
        await set_finalizer(world, run, present=True)
        try:
            funded = account or await fund(world, run)
        except Blocked as blocked:
            status = RunStatus(phase="Suspended" if run.spec.suspend else "Pending", spent=run.status.spent)
            await report(world, run, status, explain(world, run, blocked))
            return
        if isinstance(funded, Finish):
            status = RunStatus(phase=funded.phase, stop_reason=funded.stop_reason, spent=run.status.spent)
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
