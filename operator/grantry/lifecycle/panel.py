"""How far each answer has come: screening, the labs' cap, triage and review."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from grantry.api.call import CallSpec
from grantry.api.proposal import JudgeReview
from grantry.api.review import MAYOR, Judge, Review
from grantry.lifecycle.calls import refusal
from grantry.money.amounts import micros, printed
from grantry.money.prices import UnknownGpuTypeError
from grantry.society.awards import Applicant, Entry, award, over_lab_cap
from grantry.society.decisions import Decision, Entrants, Pricer, Submission, panel_score


def judges_awaited(decision: Decision, review: Review) -> list[Judge]:
    if decision.reason == "InTriage" and review.triage and not decision.triage:
        return [review.triage.judge]
    scored = {each.judge for each in decision.reviews}
    return [each for each in review.judges if each.name not in scored and decision.reason == "UnderReview"]


@dataclass(frozen=True)
class Panel:
    call: CallSpec
    review: Review
    seed: str
    closed: bool
    handicaps: Mapping[Applicant, float]
    bad_citations: Mapping[str, str]
    cost_of: Pricer
    review_by: Callable[[Submission, Judge], JudgeReview | None]

    def standings(self, submissions: Iterable[Submission]) -> dict[str, Decision]:
        decisions = {each: self._screened(each) for each in submissions}
        for stage in (self._capped, self._triaged, self._reviewed) if self.call.form == "Society" else ():
            decisions |= stage(
                {each: found for each, found in decisions.items() if found.reason == "Entered"}
            )
        return {each.name: decision for each, decision in decisions.items()}

    def _screened(self, submission: Submission) -> Decision:
        if submission.answer.decision == "Decline":
            return Decision(phase="Declined", reason="Declined", message="The decline is on record.")
        try:
            cost = self.cost_of(submission.limits)
        except UnknownGpuTypeError as error:
            return refusal("UnknownGpuType", str(error), final=self.closed)
        if fault := self.bad_citations.get(submission.name):
            return refusal("BadCitation", fault, final=self.closed, cost=cost)
        most = self.call.max_grant
        if most is not None and cost > micros(most) and self.call.form != "Swarm":  # a swarm's is cut to fit
            message = f"It costs {printed(cost)}; the call's maxGrant is {printed(micros(most))}."
            return refusal("TooExpensive", message, final=self.closed, cost=cost)
        if not self.closed:
            return refusal("Submitted", "Waits for the call to stop taking answers.", final=False, cost=cost)
        return Decision(phase="Submitted", reason="Entered", message="Waits for the award.", cost=cost)

    def _capped(self, field: Entrants) -> Entrants:
        if not (cap := self.call.max_proposals_per_lab):
            return {}
        over = over_lab_cap((each.applicant for each in field), cap, self.seed)
        message = f"A lab may enter {cap}, and the lot fell on others."
        return {each: refusal("LabCap", message, final=True) for each in field if each.applicant in over}

    def _triaged(self, field: Entrants) -> Entrants:
        """An award of places before the panel, so that copies of one idea cannot take them all."""
        if not (triage := self.review.triage) or len(field) <= triage.keep:
            return {}
        judge, by_author = triage.judge, {each.applicant: each for each in field}
        read = {each: review for each in field if (review := self.review_by(each, judge))}
        if len(read) < len(field):
            waiting = {"reason": "InTriage", "message": "Waits for triage to end."}
            return {
                each: entered.updated(triage=read.get(each), **waiting) for each, entered in field.items()
            }
        decisions = {each: entered.updated(triage=read[each]) for each, entered in field.items()}
        entries = (Entry(each.applicant, review.score, 1, each.words) for each, review in read.items())
        backed = {each.proposal for each in self.call.mayor_reviews}
        for placing in award(entries, triage.keep, 0, 0, self.seed, self.review.duplicate_similarity):
            submission = by_author[placing.entry.applicant]
            if placing.outcome != "Funded" and submission.name not in backed:
                twin = by_author[placing.twin].name if placing.twin else None
                why = (
                    f"{twin} went on with nearly the same work" if twin else f"the best {triage.keep} went on"
                )
                decisions[submission] = decisions[submission].updated(
                    phase="Rejected",
                    reason="TriagedOut",
                    message=f"Ranked {placing.rank} of {len(field)} in triage: {why}.",
                    resembles=twin,
                )
        return decisions

    def _reviewed(self, field: Entrants) -> Entrants:
        judges = self.review.judges
        own = {
            each.proposal: [JudgeReview(judge=MAYOR, score=each.score, rationale=each.comment)]
            for each in self.call.mayor_reviews
        }

        def reviewed(submission: Submission, entered: Decision) -> Decision:
            found = {judge.name: self.review_by(submission, judge) for judge in judges}
            reviews = [*filter(None, found.values()), *own.get(submission.name, [])]
            if absent := [name for name, review in found.items() if not review]:
                message = f"Waits for the judges {', '.join(absent)}."
                return entered.updated(reason="UnderReview", message=message, reviews=reviews)
            return entered.updated(
                phase="Scored",
                reason="Scored",
                reviews=reviews,
                score=panel_score(reviews, judges),
                handicap=self.handicaps.get(submission.applicant),
            )

        return {each: reviewed(each, entered) for each, entered in field.items()}
