"""Proposal objects: making the operator's own, and showing where each stands."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from grantry.api.call import Call
from grantry.api.proposal import Proposal, ProposalStatus
from grantry.api.resource import Printed
from grantry.controller.queue import Key
from grantry.controller.reporting import report
from grantry.controller.world import World
from grantry.kube.client import kind_of
from grantry.lifecycle.calls import submission_of
from grantry.lifecycle.conditions import Readiness
from grantry.manifests import resources
from grantry.manifests.names import NAME_LENGTH, hashed
from grantry.money.amounts import dollars, printed
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision, Submission
from grantry.store import calls


def spare_name(call_id: int, name: str, applicant: Applicant) -> str:
    return hashed(name, f"{call_id}/{applicant}", NAME_LENGTH)


async def _make(world: World, call: Call, call_id: int, submission: Submission) -> None:
    kind = kind_of(Proposal)
    made = await world.kube.create(kind, resources.proposal(call, submission))
    world.cache.proposals.put(made or await world.kube.get(kind, call.namespace, submission.name))
    if not (found := world.cache.proposals.get(call.namespace, submission.name)):
        return
    if (found.spec.call, submission_of(found).applicant) == (call.name, submission.applicant):
        await calls.mark_published(world.db, call_id, submission.name)
        return
    renamed = replace(submission, name=spare_name(call_id, submission.name, submission.applicant))
    await calls.save_answer(world.db, call_id, renamed, published=False)


async def publish(world: World, call: Call, call_id: int, record: calls.CallRecord) -> None:
    await asyncio.gather(
        *(_make(world, call, call_id, record.submissions[name]) for name in record.unpublished)
    )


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


async def show(
    world: World, call: Call, decisions: Mapping[str, Decision], otherwise: Decision | None = None
) -> None:
    proposals = world.cache.proposals.under(call.namespace, call.name)
    pairs = ((each, decisions.get(each.name, otherwise)) for each in proposals)
    await asyncio.gather(*(_show(world, proposal, decision) for proposal, decision in pairs if decision))


async def reconcile(world: World, key: Key) -> None:
    """Only while there is no call to speak for the proposal."""
    proposal = world.cache.proposals.get(key.namespace, key.name)
    if proposal and not proposal.finished and not world.cache.calls.get(key.namespace, proposal.spec.call):
        message = f"There is no Call {proposal.spec.call} in this namespace."
        await _show(world, proposal, Decision(phase="Submitted", reason="CallNotFound", message=message))
