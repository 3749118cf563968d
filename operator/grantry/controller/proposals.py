"""Proposal objects: making the operator's own, and showing where each stands."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from itertools import islice, starmap

from grantry.api.call import Call
from grantry.api.proposal import Proposal, ProposalStatus
from grantry.api.resource import Printed
from grantry.controller.queue import Key
from grantry.controller.reporting import report
from grantry.controller.waiting import NotYet
from grantry.controller.world import World
from grantry.kube.client import in_batches
from grantry.kube.wire import kind_of
from grantry.lifecycle.calls import Invitee, admit, submission_of
from grantry.lifecycle.conditions import Readiness
from grantry.manifests import resources
from grantry.manifests.names import NAME_LENGTH, fitted, hashed
from grantry.money.amounts import dollars, printed
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision, Submission
from grantry.store import calls

HANDFUL = 50  # of a call's Proposals, which may be thousands: their statuses take a moment to write


async def _write_each[T](world: World, write: Callable[[T], Awaitable[None]], items: Iterable[T]) -> None:
    """The first handful at once. The rest are bulk work, which gives way to grants and runs."""

    async def in_turn(number: int, item: T) -> None:
        if number >= HANDFUL:
            await world.queue.give_way()
        await write(item)

    await in_batches(starmap(in_turn, enumerate(items)))


def _spare_name(call_id: int, name: str, applicant: Applicant) -> str:
    return hashed(name, f"{call_id}/{applicant}", NAME_LENGTH)


def names_for(
    call: Call, record: calls.CallRecord, invited: Iterable[Applicant], authors: Iterable[Applicant]
) -> dict[Applicant, str]:
    """CALL-INVESTIGATOR, with the lab's name too where two labs have one of that name."""
    namesakes = Counter(each.investigator for each in invited)
    taken, names = set(record.submissions), {}
    for each in authors:
        parts = [each.lab, each.investigator] if namesakes[each.investigator] > 1 else [each.investigator]
        name = fitted("-".join([call.name, *parts]), NAME_LENGTH)
        names[each] = _spare_name(record.id, name, each) if name in taken else name
        taken.add(names[each])
    return names


def _renamed(call_id: int, submission: Submission) -> Submission:
    return replace(submission, name=_spare_name(call_id, submission.name, submission.applicant))


async def _make(world: World, call: Call, call_id: int, submission: Submission) -> None:
    kind = kind_of(Proposal)
    made = await world.kube.create(kind, resources.proposal(call, submission))
    world.cache.proposals.put(made or await world.kube.get(kind, call.namespace, submission.name))
    if not (found := world.cache.proposals.get(call.namespace, submission.name)):
        return
    if (found.spec.call, submission_of(found).applicant) == (call.name, submission.applicant):
        await calls.mark_published(world.db, call_id, submission.name)
        return
    await calls.save_answer(world.db, call_id, _renamed(call_id, submission), published=False)


async def publish(world: World, call: Call, record: calls.CallRecord, names: Iterable[str]) -> None:
    await _write_each(world, lambda name: _make(world, call, record.id, record.submissions[name]), names)


async def collect(
    world: World, call: Call, call_id: int, record: calls.CallRecord, invited: Mapping[Applicant, Invitee]
) -> tuple[dict[str, Submission], dict[str, Decision]]:
    """Squares the objects with the record. Returns the answers that count, and why the rest do not.

    An answer whose name is free counts before its object is made, so that its reviews need not wait.
    """
    taken = {name for name in record.unpublished if world.cache.proposals.get(call.namespace, name)}
    await publish(world, call, record, taken)
    offered = world.cache.proposals.under(call.namespace, call.name)
    admitted, refused = admit(offered, record.submissions, invited, closed=record.invited is not None)
    if taken - {name for name, each in admitted.items() if each == record.submissions.get(name)}:
        raise NotYet  # one had to take another name
    for name, submission in admitted.items():
        earlier = record.submissions.get(name)
        if earlier and earlier.applicant != submission.applicant:  # withdrawn, and its name taken by another
            await calls.save_answer(world.db, call_id, _renamed(call_id, earlier), published=True)
        if submission != earlier:
            await calls.save_answer(world.db, call_id, submission, published=True)
    return {name: record.submissions[name] for name in record.unpublished} | admitted, refused


async def _show(world: World, proposal: Proposal, decision: Decision) -> None:
    status = ProposalStatus.model_validate(decision.model_dump(exclude={"cost"}))
    if decision.cost is not None:
        status.cost, status.printed = dollars(decision.cost), Printed(budget=printed(decision.cost))
    # To kstatus, a proposal that lost has ended in good order.
    ended = decision.phase in Proposal.final_phases
    await report(
        world,
        proposal,
        status,
        Readiness("Ready" if ended else "Reconciling", decision.reason, decision.message),
    )


def news(
    world: World, call: Call, decisions: Mapping[str, Decision], otherwise: Decision | None, *, asking: bool
) -> list[tuple[Proposal, Decision]]:
    """What to show, the funded first.

    `otherwise` is for those with no decision, unless they have been rejected for a reason of their own.
    """
    due = [
        (each, decision)
        for each in world.cache.proposals.under(call.namespace, call.name)
        if (decision := decisions.get(each.name, None if each.phase == "Rejected" else otherwise))
        and not (call.status.awarded_at and each.finished and each.seen)
    ]
    if asking:
        # Each would soon be out of date again.
        moved = (pair for pair in due if pair[0].seen and pair[0].message != pair[1].message)
        return [*(pair for pair in due if not pair[0].seen), *islice(moved, HANDFUL)]
    return sorted(due, key=lambda pair: pair[1].phase != "Funded")


async def show(world: World, due: Iterable[tuple[Proposal, Decision]]) -> None:
    await _write_each(world, lambda pair: _show(world, *pair), due)


async def reconcile(world: World, key: Key) -> None:
    """Only while there is no call to speak for the proposal."""
    proposal = world.cache.proposals.get(key.namespace, key.name)
    if proposal and not proposal.finished and not world.cache.calls.get(key.namespace, proposal.spec.call):
        message = f"There is no Call {proposal.spec.call} in this namespace."
        await _show(world, proposal, Decision(phase="Submitted", reason="CallNotFound", message=message))
