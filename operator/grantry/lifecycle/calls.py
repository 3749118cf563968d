"""Who is invited to a call, whose answers count, and how far each has come."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from grantry.api.call import CallSpec
from grantry.api.lab import Investigator, Lab
from grantry.api.proposal import Answer, JudgeReview, Proposal
from grantry.api.review import MAYOR, Judge, Review
from grantry.money.amounts import micros, printed
from grantry.money.prices import UnknownGpuTypeError
from grantry.society.awards import Applicant, over_lab_cap, weighted_mean
from grantry.society.decisions import Decision, Submission

_RATIONALE_SHOWN = 4000


@dataclass(frozen=True)
class Invitee:
    lab: Lab
    investigator: Investigator


def invitees(call: CallSpec, labs: Iterable[Lab]) -> dict[Applicant, Invitee]:
    return {
        Applicant(lab.name, investigator.name): Invitee(lab, investigator)
        for lab in sorted(labs, key=lambda lab: lab.name)
        if (not call.labs or lab.name in call.labs)
        and (not call.lab_selector or call.lab_selector.matches(lab.metadata.labels))
        for investigator in lab.spec.investigators
    }


def deliberation_budget(call: CallSpec) -> int:
    return micros(call.budget) // 5 if call.deliberation_budget is None else micros(call.deliberation_budget)


def submission_of(proposal: Proposal) -> Submission:
    spec = proposal.spec
    answer = Answer.model_construct(**{field: getattr(spec, field) for field in Answer.model_fields})
    return Submission(proposal.name, Applicant(spec.lab, spec.investigator), answer)


def _refusal(reason: str, message: str, *, final: bool, cost: int | None = None) -> Decision:
    """While the call is open, what is wrong can still be put right."""
    return Decision(phase="Rejected" if final else "Submitted", reason=reason, message=message, cost=cost)


TOO_LATE = _refusal("TooLate", "The call had stopped taking answers.", final=True)


def admit(
    proposals: Iterable[Proposal],
    known: Mapping[str, Submission],
    invited: Mapping[Applicant, Invitee],
    *,
    closed: bool,
) -> tuple[dict[str, Submission], dict[str, Decision]]:
    """Sorts a call's Proposal objects into the answers that count, and the rest with the reason."""
    oldest_first = sorted(proposals, key=lambda each: (each.metadata.creation_timestamp, each.name))
    offered = [submission_of(proposal) for proposal in oldest_first]
    admitted = {
        each.name: known[each.name] if closed else each  # an answer counts as it stood at the close
        for each in offered
        if each.name in known and known[each.name].applicant == each.applicant
    }
    answered = {each.applicant: each.name for each in admitted.values()}
    refused = {}
    for each in offered:
        author = each.applicant
        if each.name in admitted:
            continue
        if author not in invited:
            message = f"The call has invited no investigator {author.investigator} of a Lab {author.lab}."
            refused[each.name] = _refusal("NotInvited", message, final=closed)
        elif not invited[author].investigator.external:
            message = f"{author} is not marked external, so the operator writes its answers."
            refused[each.name] = _refusal("NotExternal", message, final=closed)
        elif author in answered:
            message = f"{author} has already answered with {answered[author]}."
            refused[each.name] = _refusal("AlreadyAnswered", message, final=closed)
        elif closed:
            refused[each.name] = TOO_LATE
        else:
            admitted[each.name], answered[author] = each, each.name
    return admitted, refused


@dataclass(frozen=True)
class Panel:
    call: CallSpec
    review: Review
    seed: str
    closed: bool
    cost_of: Callable[[Answer], int]
    review_by: Callable[[Submission, Judge], tuple[float, str] | None]

    def standings(self, submissions: Iterable[Submission]) -> dict[str, Decision]:
        decisions = {each: self._screened(each) for each in submissions}
        if self.closed and (cap := self.call.max_proposals_per_lab):
            eligible = [
                each for each, decision in decisions.items() if decision.phase in ("Submitted", "Scored")
            ]
            over = over_lab_cap((each.applicant for each in eligible), cap, self.seed)
            message = f"A lab may enter {cap}, and the lot fell on others."
            decisions |= {
                each: _refusal("LabCap", message, final=True) for each in eligible if each.applicant in over
            }
        return {each.name: decision for each, decision in decisions.items()}

    def _screened(self, submission: Submission) -> Decision:
        if submission.answer.decision == "Decline":
            return Decision(phase="Declined", reason="Declined", message="The decline is on record.")
        try:
            cost = self.cost_of(submission.answer)
        except UnknownGpuTypeError as error:
            return _refusal("UnknownGpuType", str(error), final=self.closed)
        if self.call.max_grant is not None and cost > (most := micros(self.call.max_grant)):
            message = f"It costs {printed(cost)}; the call's maxGrant is {printed(most)}."
            return _refusal("TooExpensive", message, final=self.closed, cost=cost)
        if not self.closed:
            return _refusal(
                "Submitted", "Review begins when the call stops taking answers.", final=False, cost=cost
            )
        return self._reviewed(submission, cost)

    def _reviewed(self, submission: Submission, cost: int) -> Decision:
        weighted, absent = [], []
        for judge in self.review.judges:
            if found := self.review_by(submission, judge):
                review = JudgeReview(judge=judge.name, score=found[0], rationale=found[1][:_RATIONALE_SHOWN])
                weighted.append((review, judge.weight))
            else:
                absent.append(judge.name)
        for own in self.call.mayor_reviews:
            if own.proposal == submission.name:
                weighted.append((JudgeReview(judge=MAYOR, score=own.score, rationale=own.comment), 1))
        reviews = [review for review, _ in weighted]
        if absent:
            message = f"Waits for the judges {', '.join(absent)}."
            return Decision(
                phase="Submitted", reason="UnderReview", message=message, cost=cost, reviews=reviews
            )
        score = weighted_mean([(review.score, weight) for review, weight in weighted])
        return Decision(
            phase="Scored",
            reason="Scored",
            message="Waits for the award.",
            cost=cost,
            reviews=reviews,
            score=score,
        )
