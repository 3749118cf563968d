"""The Call reconciler: open, hear, fund, complete."""

from collections import Counter
from dataclasses import dataclass, field

from grantry.api.call import Call, CallCounts, CallStatus
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.proposal import Proposal
from grantry.controller import funding, proposals
from grantry.controller.hearing import Hearing
from grantry.controller.queue import Key
from grantry.controller.reporting import Blocked, NotYet, credit_of, explain, report, set_finalizer
from grantry.controller.requirements import describe_work, require_city, require_models, with_files
from grantry.controller.world import World, key_of
from grantry.kube.client import kind_of
from grantry.lifecycle.calls import TOO_LATE, admit, deliberation_budget, invitees
from grantry.lifecycle.conditions import Readiness, listing
from grantry.manifests import resources
from grantry.money.accounts import Account
from grantry.money.amounts import dollars, micros, printed
from grantry.protocol.plans import Snapshot
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision
from grantry.store import calls, grants, ledger, library

_UNANSWERED_SHOWN = 200
_NOT_OPEN = Decision(phase="Submitted", reason="CallPending", message="The call has not opened yet.")


@dataclass
class _Progress:
    """What a pass has learned, for the statuses, even if it then finds that it must wait."""

    record: calls.CallRecord | None = None
    invited: list[Applicant] = field(default_factory=list)
    decisions: dict[str, Decision] = field(default_factory=dict)


def _work(world: World, call: Call) -> tuple[City, int, Snapshot]:
    spec = call.spec
    city, government = require_city(world, call.namespace, spec.city)
    require_models(world, dict(city.spec.models).values())
    return (
        city,
        government.city_id,
        describe_work(world, call.namespace, city, spec.task, spec.environment, spec.brief),
    )


async def _open(world: World, call: Call) -> None:
    spec = call.spec
    _, city_id, snapshot = _work(world, call)
    labs = world.cache.labs.under(call.namespace, spec.city)
    if missing := sorted(set(spec.labs or []) - {lab.name for lab in labs}):
        raise Blocked("LabNotFound", f"The City {spec.city} has no Lab {listing(missing)}.")
    if not invitees(spec, labs):
        raise Blocked("LabNotFound", f"The City {spec.city} has no Lab that this call invites.")
    papers = {paper.name for paper in await library.publications(world.db, city_id)} if spec.cites else set()
    if missing := sorted(set(spec.cites) - papers):
        raise Blocked(
            "PaperNotFound", f"The city's library has no cleared paper {listing(missing)}.", retry=5
        )
    await with_files(world, call.namespace, snapshot)
    async with funding.drawing_on_pool(world, city_id, call, micros(spec.budget)) as db:
        await calls.open_call(db, city_id, call.name, micros(spec.budget), deliberation_budget(spec))


async def _hear(
    world: World,
    call: Call,
    account: Account,
    record: calls.CallRecord,
    asking: set[str],
    progress: _Progress,
) -> Readiness | None:
    closed = record.invited is not None
    invited = invitees(call.spec, world.cache.labs.under(call.namespace, call.spec.city))
    progress.invited = list(invited) if record.invited is None else record.invited
    await proposals.publish(world, call, account.id, record)
    offered = world.cache.proposals.under(call.namespace, call.name)
    submissions, progress.decisions = admit(offered, record.submissions, invited, closed=closed)
    for name, submission in submissions.items():
        if submission != record.submissions.get(name):
            await calls.save_answer(world.db, account.id, submission, published=True)
    if record.unpublished - submissions.keys():
        raise NotYet  # one had to take another name

    city, _, snapshot = _work(world, call)
    if account.state != "Open":
        raise Blocked("Suspended", funding.SUSPENDED)
    purse = (await ledger.purses(world.db, account.id))[calls.DELIBERATION]
    if (wanted := min(deliberation_budget(call.spec), account.limit)) != purse.limit:
        async with funding.drawing(world, account.city_id, "deliberationBudget cannot rise") as db:
            await ledger.resize_purse(db, purse.id, wanted)
            purse = await ledger.get(db, purse.id)
    hearing = Hearing(world, call, city, account, purse, snapshot, record, asking, invited, submissions)
    progress.decisions |= hearing.standings
    return await (hearing.review_proposals() if closed else hearing.take_answers())


async def _see_through(
    world: World, call: Call, account: Account, record: calls.CallRecord, progress: _Progress
) -> Readiness:
    """After the award: makes the Grants, and closes the call once they have settled."""
    progress.invited, progress.decisions = record.invited or [], record.decisions
    funded = {decision.grant: name for name, decision in record.decisions.items() if decision.grant}
    for name, grant_id in (await grants.unpublished(world.db, account.id)).items():
        submission, cost = record.submissions[funded[name]], record.decisions[funded[name]].cost or 0
        world.cache.grants.put(
            await world.kube.create(kind_of(Grant), resources.grant(call, submission, name, cost))
        )
        await grants.mark_published(world.db, grant_id)
    if world.changed(key_of(call), (call.metadata.generation, account.limit, account.state)):
        for name, proposal in funded.items():
            world.queue.add(Key(Grant.plural, call.namespace, name))
            world.queue.add(Key(Lab.plural, call.namespace, record.submissions[proposal].applicant.lab))

    if live := [each.name for each in await ledger.children(world.db, account.id) if each.state != "Closed"]:
        if account.state != "Open":
            return Readiness("Reconciling", "Suspended", funding.SUSPENDED)
        return Readiness("Reconciling", "Awarded", f"Waits for the grants {listing(live)}.")
    if account.state != "Closed":
        async with ledger.locked(world.db, account.city_id) as db:
            if not await ledger.close(db, account.id):
                raise NotYet
    return Readiness(
        "Ready", "Completed", f"{len(funded)} grants were made; {printed(account.spent)} was spent."
    )


async def _advance(world: World, call: Call, progress: _Progress) -> Readiness:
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


def _unanswered(progress: _Progress, record: calls.CallRecord) -> list[str]:
    answered = {each.applicant for each in record.submissions.values()}
    problems = {question: problem for (question, _), problem in record.bad_answers.items()}
    silent = [str(each) for each in progress.invited if each not in answered]
    if record.invited is None:
        silent = [each for each in silent if each in problems]
    return [
        f"{each}: {problems.get(each, 'no answer within the responseWindow')}"
        for each in silent[:_UNANSWERED_SHOWN]
    ]


async def _status(world: World, call: Call, progress: _Progress) -> CallStatus:
    account, record = await ledger.find(world.db, call.namespace, "call", call.name), progress.record
    status = CallStatus(phase="Pending", **credit_of(account, micros(call.spec.budget)))
    if not account or not record:
        return status
    children = await ledger.children(world.db, account.id)
    answers = Counter(each.answer.decision for each in record.submissions.values())
    status.counts = CallCounts(
        invited=len(progress.invited),
        proposed=answers["Propose"],
        declined=answers["Decline"],
        scored=sum(each.score is not None for each in progress.decisions.values()),
        funded=sum(each.kind == "grant" for each in children),
        settled=sum(each.kind == "grant" and each.state == "Closed" for each in children),
    )
    status.deliberation_spent = dollars(sum(each.spent for each in children if each.kind == "purse"))
    status.unanswered, status.seed, status.awarded_at = (
        _unanswered(progress, record),
        record.seed,
        record.awarded_at,
    )
    if record.awarded_at:
        status.phase = "Completed" if account.state == "Closed" else "Awarded"
    else:
        status.phase = "Open" if record.invited is None else "Reviewing"
    return status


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
    for proposal in filter(
        resources.made_by_operator, world.cache.proposals.under(call.namespace, call.name)
    ):
        await world.kube.delete(kind_of(Proposal), call.namespace, proposal.name)
    await set_finalizer(world, call, present=False)


async def reconcile(world: World, key: Key) -> None:
    if not (call := world.cache.calls.get(key.namespace, key.name)):
        return
    if call.deleting:
        await _delete(world, call)
        return
    if call.finished and not await ledger.find(world.db, key.namespace, "call", key.name):
        return  # the ledger has lost it, and it must not be paid for again
    await set_finalizer(world, call, present=True)
    progress = _Progress()
    try:
        readiness = await _advance(world, call, progress)
    except Blocked as blocked:
        funding.leave_line(world, call, blocked)
        readiness = explain(world, call, blocked)
    status = await _status(world, call, progress)
    if status.awarded_at:
        rejected = {
            each.name for each in world.cache.proposals.under(*key[1:]) if each.status.phase == "Rejected"
        }
        late = (each.name for each in world.cache.proposals.under(*key[1:]) if each.name not in rejected)
        await proposals.show(world, call, dict.fromkeys(late, TOO_LATE) | progress.decisions)
    else:
        await proposals.show(
            world, call, progress.decisions, _NOT_OPEN if status.phase == "Pending" else None
        )
    await report(world, call, status, readiness)
