"""The Call reconciler: open, hear, fund, complete."""

import asyncio
import time
from collections.abc import Iterable
from itertools import takewhile

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.proposal import Proposal
from grantry.controller import funding, hindsight, older_database, proposals
from grantry.controller.answers import take_answers
from grantry.controller.call_status import Progress, call_status
from grantry.controller.finalizers import set_finalizer
from grantry.controller.hearing import Hearing
from grantry.controller.planning import take_plan
from grantry.controller.queue import Key
from grantry.controller.reporting import report
from grantry.controller.requirements import require_city, require_models
from grantry.controller.reviewing import review_proposals
from grantry.controller.snapshots import describe_work, with_files
from grantry.controller.waiting import Blocked, NotYet, explain
from grantry.controller.world import World, key_of
from grantry.kube.client import in_batches
from grantry.kube.wire import kind_of
from grantry.lifecycle.calls import NOT_OPEN, TOO_LATE, deliberation_budget, invitees
from grantry.lifecycle.conditions import Readiness, listing
from grantry.manifests import resources
from grantry.money.accounts import Account
from grantry.money.amounts import micros, printed
from grantry.protocol.plans import Snapshot
from grantry.society.decisions import as_funded
from grantry.store import calls, grants, ledger, library, publishing

# A pass reads every answer, so a call that is only following its work rests in proportion to its size.
_REST_FOR_EACH_INVITED = 0.005


def _requirements(world: World, call: Call) -> tuple[City, int, Snapshot]:
    """The city, its account and the work on offer. Raises `Blocked` while anything is missing."""
    spec = call.spec
    city, government = require_city(world, call.namespace, spec.city)
    require_models(world, [*dict(city.spec.models).values(), *filter(None, [spec.agent.model])])
    snapshot = describe_work(world, call.namespace, city, spec.task, spec.environment, spec.brief)
    return city, government.city_id, snapshot


async def _open(world: World, call: Call) -> None:
    spec = call.spec
    _, city_id, snapshot = _requirements(world, call)
    labs = world.cache.labs.under(call.namespace, spec.city)
    if missing := sorted(set(spec.labs or []) - {lab.name for lab in labs}):
        raise Blocked("LabNotFound", f"The City {spec.city} has no Lab {listing(missing)}.")
    if not invitees(spec, labs):
        raise Blocked("LabNotFound", f"The City {spec.city} has no Lab that this call invites.")
    cited = await library.named(world.db, library.Viewer(city_id, mayor=True), spec.cites)
    if missing := sorted(set(spec.cites) - {each.name for each in cited if each.cleared and each.outcome}):
        raise Blocked(
            "PaperNotFound", f"The city's library has no cleared paper {listing(missing)}.", retry=5
        )
    await with_files(world, call.namespace, snapshot)
    async with funding.drawing_on_pool(world, city_id, call, micros(spec.budget)) as db:
        call_id = await calls.open_call(
            db, city_id, call.name, call.metadata.uid, micros(spec.budget), deliberation_budget(spec)
        )
        await publishing.cite(db, city_id, call_id, spec.cites)
        if spec.form == "Society":
            await calls.charge_applications(db, city_id, call_id, spec.application_cost)


async def _await_restore(world: World, call: Call, account: Account, record: calls.CallRecord) -> None:
    """Objects come back one by one. Until they have, a missing Proposal is not a withdrawn one."""
    if record.uid == call.metadata.uid:
        return
    made = record.submissions.keys() - record.unpublished
    whole = record.invited is not None and all(
        world.cache.proposals.get(call.namespace, name) for name in made
    )
    if not whole and not world.abandoned(key_of(call)):
        raise Blocked(
            "Restoring", "The call was restored, and waits a few minutes for its Labs and Proposals."
        )
    await calls.adopt(world.db, account.id, call.metadata.uid)


async def _deliberation_purse(world: World, call: Call, account: Account) -> Account:
    """At the size that the call's spec now asks for."""
    purse = (await ledger.purses(world.db, account.id))[calls.DELIBERATION]
    if (wanted := min(deliberation_budget(call.spec), account.limit)) == purse.limit:
        return purse
    async with funding.drawing(world, account.city_id, "deliberationBudget cannot rise") as db:
        await ledger.resize_purse(db, purse.id, wanted)
        return await ledger.get(db, purse.id)


async def _hear(
    world: World,
    call: Call,
    account: Account,
    record: calls.CallRecord,
    asking: set[str],
    progress: Progress,
) -> Readiness | None:
    """Before the award: takes the next step. None if that has moved the call on to another."""
    closed = record.invited is not None
    invited = invitees(call.spec, world.cache.labs.under(call.namespace, call.spec.city))
    progress.invited = list(invited) if record.invited is None else record.invited
    await _await_restore(world, call, account, record)
    submissions, progress.decisions = await proposals.collect(world, call, account.id, record, invited)
    if not invited and not closed:
        raise Blocked("LabNotFound", f"The City {call.spec.city} has no Lab that this call invites.")

    city, _, snapshot = _requirements(world, call)
    if account.state != "Open":
        raise Blocked("Suspended", funding.why_suspended(world, call.namespace, call.spec.city))
    purse = await _deliberation_purse(world, call, account)
    answers = {name: (each.applicant.lab, each.answer) for name, each in submissions.items()}
    bad_citations = await library.check_citations(world.db, account.city_id, answers)
    hearing = Hearing(
        world, call, city, account, purse, snapshot, record, asking, invited, submissions, bad_citations
    )
    await asyncio.to_thread(lambda: hearing.standings)  # thousands of proposals take about a second
    step = review_proposals if closed else take_plan if call.spec.form == "Planner" else take_answers
    try:
        return await step(hearing)
    finally:
        progress.decisions |= hearing.standings


async def _see_through(
    world: World, call: Call, account: Account, record: calls.CallRecord, progress: Progress
) -> Readiness:
    """After the award: makes the Grants, and closes the call once they have settled."""
    progress.invited, progress.decisions = record.invited or [], record.decisions
    funded = {decision.grant: name for name, decision in record.decisions.items() if decision.grant}
    for name, grant_id in (await grants.unpublished(world.db, account.id)).items():
        submission, decision = record.submissions[funded[name]], record.decisions[funded[name]]
        grant = resources.grant(call, as_funded(submission, decision), name, decision.cost or 0)
        world.cache.grants.put(await world.kube.create(kind_of(Grant), grant))
        await grants.mark_published(world.db, grant_id)
    if world.changed(key_of(call), (call.metadata.generation, account.limit, account.state)):
        for name, proposal in funded.items():
            world.queue.add(Key(Grant.plural, call.namespace, name))
            world.queue.add(Key(Lab.plural, call.namespace, record.submissions[proposal].applicant.lab))

    if live := [each.name for each in await ledger.children(world.db, account.id) if each.state != "Closed"]:
        if account.state != "Open":
            return Readiness(
                "Reconciling", "Suspended", funding.why_suspended(world, call.namespace, call.spec.city)
            )
        return Readiness("Reconciling", "Awarded", f"Waits for the grants {listing(live)}.")
    if account.state != "Closed":
        async with ledger.locked(world.db, account.city_id) as db:
            if not await ledger.close(db, account.id):
                raise NotYet
    return Readiness(
        "Ready", "Completed", f"{len(funded)} grants were made; {printed(account.spent)} was spent."
    )


async def _advance(world: World, call: Call, progress: Progress) -> Readiness:
    while True:
        if not (account := await ledger.find(world.db, call.namespace, "call", call.name)):
            await _open(world, call)
            continue
        short = None if account.closed_at else await funding.follow_budget(world, account, call.spec.budget)
        account = await ledger.get(world.db, account.id)
        asking = world.deliberator.asking(account.id)
        record = progress.record = await calls.load(world.db, account.id)
        readiness: Readiness | None
        if record.awarded_at:
            world.deliberator.dismiss(account.id)
            readiness = await _see_through(world, call, account, record, progress)
        else:
            readiness = await _hear(world, call, account, record, asking, progress)
        if readiness:
            return explain(world, call, short) if short and readiness.state == "Reconciling" else readiness


async def _delete(world: World, call: Call) -> None:
    """Stops the call's work, bills what it used, and frees its name."""
    if account := await ledger.find(world.db, call.namespace, "call", call.name):
        world.deliberator.dismiss(account.id)
        unmade = await grants.unpublished(world.db, account.id)
        names = await grants.names_in_use(world.db, account.id)
        made = [grant for name in names if (grant := world.cache.grants.get(call.namespace, name))]
        for grant in made:
            if not grant.deleting:
                await world.kube.delete(kind_of(Grant), call.namespace, grant.name)
        async with ledger.locked(world.db, account.city_id) as db:
            for name, grant_id in unmade.items():
                if not world.cache.grants.get(call.namespace, name):
                    await ledger.close(db, grant_id)
            if closed := not made and await ledger.close(db, account.id):
                await ledger.retire(db, account.id)
        if not closed:
            raise Blocked("Deleting", "Waits for its grants and model calls to stop.", retry=1)
    own = filter(resources.made_by_operator, world.cache.proposals.under(call.namespace, call.name))
    await in_batches(world.kube.delete(kind_of(Proposal), call.namespace, each.name) for each in own)
    await set_finalizer(world, call, present=False)


async def _report(world: World, call: Call, progress: Progress, readiness: Readiness) -> None:
    """Makes the Proposals that are missing, and writes their statuses and the call's."""
    key, record = key_of(call), progress.record
    asking = world.deliberator.is_asking_for(key) and not (record and record.awarded_at)

    def meanwhile[T](chores: Iterable[T]) -> Iterable[T]:
        """The last answer brings another pass, whose next step must not wait for these."""
        return takewhile(lambda _: not asking or world.deliberator.is_asking_for(key), chores)

    if record and record.unpublished and record.uid == call.metadata.uid:
        await world.deliberator.started()
        await proposals.publish(world, call, record, meanwhile(record.unpublished))
    status = await call_status(world, call, progress)
    otherwise = TOO_LATE if status.awarded_at else NOT_OPEN if status.phase == "Pending" else None
    news = proposals.news(world, call, progress.decisions, otherwise, asking=asking)
    # The grants are at work already, so word of an award does not wait for every rejection.
    first = proposals.HANDFUL if status.phase == "Awarded" else len(news)
    await proposals.show(world, meanwhile(news[:first]))
    errands = await hindsight.pursue(world, call, record, status.phase)
    await report(world, call, status.model_copy(update=errands), readiness)
    await proposals.show(world, news[first:])


async def reconcile(world: World, key: Key) -> None:
    if not (call := world.cache.calls.get(key.namespace, key.name)):
        return
    if call.deleting:
        await _delete(world, call)
        return
    if await older_database.has_lost(world, call):
        await older_database.forgo_call(world, call)
        return
    following = call.seen and (call.status.awarded_at or world.deliberator.is_asking_for(key))
    if following and (rest := world.rests_until.get(key, 0) - time.monotonic()) > 0:
        world.queue.add_after(key, rest)
        return
    await set_finalizer(world, call, present=True)
    progress = Progress()
    try:
        readiness = await _advance(world, call, progress)
    except Blocked as blocked:
        funding.leave_line(world, call, blocked)
        readiness = explain(world, call, blocked)
    await _report(world, call, progress, readiness)
    world.rests_until[key] = time.monotonic() + len(progress.invited) * _REST_FOR_EACH_INVITED
