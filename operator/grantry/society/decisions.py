"""Where each answer to a call stands, before the award and after it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from grantry.api.fields import Model
from grantry.api.proposal import Answer, JudgeReview
from grantry.api.review import Review
from grantry.money.amounts import printed
from grantry.society.awards import Applicant, Entry, Placing, award


@dataclass(frozen=True)
class Submission:
    name: str  # of its Proposal
    applicant: Applicant
    answer: Answer = field(hash=False)


class Decision(Model):
    phase: Literal["Submitted", "Scored", "Funded", "Rejected", "Declined"]
    reason: str
    message: str
    cost: int | None = None
    reviews: list[JudgeReview] = []
    score: float | None = None
    rank: int | None = None
    grant: str | None = None


def _placed(scored: Decision, placing: Placing, minimum: float) -> Decision:
    cost, left = printed(placing.entry.cost), printed(placing.left)
    message = {
        "Funded": f"Ranked {placing.rank}, and granted {cost}.",
        "BelowMinimum": f"Scored {placing.entry.score:g}; the minimum is {minimum:g}.",
        "OutOfBudget": f"Ranked {placing.rank}: it costs {cost}, and {left} was left at its turn.",
    }[placing.outcome]
    phase = "Funded" if placing.outcome == "Funded" else "Rejected"
    return scored.model_copy(
        update={"phase": phase, "reason": placing.outcome, "message": message, "rank": placing.rank}
    )


def decide(
    submissions: Iterable[Submission],
    standing: Mapping[str, Decision],
    budget: int,
    review: Review,
    seed: str,
) -> dict[str, Decision]:
    """Turns every Scored proposal into a Funded or a Rejected one."""
    names, entries = {}, []
    for submission in submissions:
        decision = standing[submission.name]
        if decision.phase == "Scored" and decision.score is not None and decision.cost is not None:
            names[submission.applicant] = submission.name
            entries.append(Entry(submission.applicant, decision.score, decision.cost))
    decisions = dict(standing)
    for placing in award(entries, budget, review.minimum_score, review.lottery_band, seed):
        name = names[placing.entry.applicant]
        decisions[name] = _placed(standing[name], placing, review.minimum_score)
    return decisions
