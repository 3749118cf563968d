"""What a Call's status says."""

from collections import Counter
from dataclasses import dataclass, field

from grantry.api.call import Call, CallCounts, CallStatus
from grantry.controller.reporting import credit_of
from grantry.controller.world import World
from grantry.money.amounts import dollars, micros
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision
from grantry.store import calls, ledger

_UNANSWERED_SHOWN = 200


@dataclass
class Progress:
    """What a pass has learned, for the statuses, even if it then finds that it must wait."""

    record: calls.CallRecord | None = None
    invited: list[Applicant] = field(default_factory=list)
    decisions: dict[str, Decision] = field(default_factory=dict)


def _unanswered(call: Call, progress: Progress, record: calls.CallRecord, present: set[str]) -> list[str]:
    answered = {each.applicant for name, each in record.submissions.items() if name in present}
    problems = {question: problem for (question, _), problem in record.bad_answers.items()}
    problems |= {str(each.applicant): "withdrawn" for each in record.submissions.values()}
    silent = [str(each) for each in progress.invited if each not in answered]
    if record.invited is None:
        silent = [each for each in silent if each in problems]
    usual = "given no work" if call.spec.form == "Planner" else "no answer within the responseWindow"
    return [f"{each}: {problems.get(each, usual)}" for each in silent[:_UNANSWERED_SHOWN]]


async def call_status(world: World, call: Call, progress: Progress) -> CallStatus:
    account, record = await ledger.find(world.db, call.namespace, "call", call.name), progress.record
    status = CallStatus(phase="Pending", **credit_of(account, micros(call.spec.budget)))
    if not account or not record:
        return status
    children = await ledger.children(world.db, account.id)
    offered = {each.name for each in world.cache.proposals.under(call.namespace, call.name)}
    present = set(record.decisions) if record.awarded_at else offered
    answers = Counter(each.answer.decision for name, each in record.submissions.items() if name in present)
    status.counts = CallCounts(
        invited=len(progress.invited),
        proposed=answers["Propose"],
        declined=answers["Decline"],
        scored=sum(each.score is not None for each in progress.decisions.values()),
        funded=sum(each.kind == "grant" for each in children),
        settled=sum(each.kind == "grant" and each.state == "Closed" for each in children),
    )
    status.deliberation_spent = dollars(sum(each.spent for each in children if each.kind == "purse"))
    status.unanswered = _unanswered(call, progress, record, present)
    status.seed, status.awarded_at = record.seed, record.awarded_at
    if record.awarded_at:
        status.phase = "Completed" if account.state == "Closed" else "Awarded"
    else:
        status.phase = "Open" if record.invited is None else "Reviewing"
    return status
