"""Where each answer to a call stands, before the award and after it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from grantry.api.call import Form
from grantry.api.fields import Model, duration, seconds
from grantry.api.proposal import Answer, JudgeReview
from grantry.api.review import MAYOR, Judge, Review
from grantry.api.work import Limits
from grantry.money.amounts import dollars, micros, printed
from grantry.society.awards import Applicant, Entry, Placing, award, fund, weighted_mean
from grantry.society.duplicates import resemblances, words_of

type Pricer = Callable[[Limits], int]


@dataclass(frozen=True)
class Submission:
    name: str  # of its Proposal
    applicant: Applicant
    answer: Answer = field(hash=False)

    @property
    def limits(self) -> Limits:
        return self.answer.limits or Limits()

    @cached_property
    def words(self) -> frozenset[str]:
        """What makes it the same work as another. A declared replication is meant to repeat one."""
        return frozenset() if self.answer.verifies else words_of(self.answer)


class Decision(Model):
    phase: Literal["Submitted", "Scored", "Funded", "Rejected", "Declined"]
    reason: str
    message: str
    cost: int | None = None
    triage: JudgeReview | None = None
    reviews: list[JudgeReview] = []
    score: float | None = None
    handicap: float | None = None
    resembles: str | None = None
    rank: int | None = None
    limits: Limits | None = None  # where a swarm's share buys less than was asked for
    grant: str | None = None

    def updated(self, **changes: object) -> "Decision":
        return self.model_copy(update=changes)

    @property
    def net_score(self) -> float:
        return max(round((self.score or 0) - (self.handicap or 0), 4), 0)

    @property
    def awaits_award(self) -> bool:
        return self.reason in ("Scored", "Entered")


type Entrants = dict[Submission, Decision]


class Rules(Model):
    """What an award is made under. Kept, so that it can be replayed."""

    form: Form = "Society"
    budget: int
    review: Review = Review()
    seed: str
    max_grant: int | None = None
    plan: list[str] = []
    """Those whom a planner gave work, the most wanted first."""


def panel_score(reviews: Iterable[JudgeReview], judges: Iterable[Judge]) -> float:
    weights = {judge.name: judge.weight for judge in judges} | {MAYOR: 1}
    return weighted_mean([(review.score, weights[review.judge]) for review in reviews])


def as_funded(submission: Submission, decision: Decision) -> Submission:
    limits = decision.limits or submission.limits
    return replace(submission, answer=submission.answer.model_copy(update={"limits": limits}))


def flagged(
    submissions: Iterable[Submission], standing: Mapping[str, Decision], similarity: float
) -> dict[str, Decision]:
    """Names, on each near-duplicate, another like it."""
    proposed = (each for each in submissions if each.answer.decision == "Propose")
    twins = resemblances({each.name: each.words for each in proposed}, similarity)
    return {
        name: each.updated(resembles=twins[name]) if name in twins else each
        for name, each in standing.items()
    }


def _placed(standing: Decision, placing: Placing, minimum: float, twin: str | None) -> Decision:
    cost, left = printed(placing.entry.cost), printed(placing.left)
    after = f" after application costs of {standing.handicap:g}" if standing.handicap else ""
    message = {
        "Funded": f"Ranked {placing.rank}, and granted {cost}.",
        "BelowMinimum": f"Scored {placing.entry.score:g}{after}; the minimum is {minimum:g}.",
        "Duplicate": f"Ranked {placing.rank}: {twin} was funded for nearly the same work.",
        "OutOfBudget": f"Ranked {placing.rank}: it costs {cost}, and {left} was left at its turn.",
    }[placing.outcome]
    return standing.updated(
        phase="Funded" if placing.outcome == "Funded" else "Rejected",
        reason=placing.outcome,
        message=message,
        rank=placing.rank,
        resembles=twin or standing.resembles,
    )


def ranked(entered: Entrants, rules: Rules) -> dict[str, Decision]:
    """By a planner's order, or by score."""
    review, by_author = rules.review, {each.applicant: each for each in entered}
    if rules.form == "Planner":
        turn = {who: at for at, who in enumerate(rules.plan)}
        order = sorted(entered, key=lambda each: (turn.get(str(each.applicant), len(turn)), each.applicant))
        placings = fund([Entry(each.applicant, 0, entered[each].cost or 0) for each in order], rules.budget)
    else:
        entries = (
            Entry(each.applicant, decision.net_score, decision.cost or 0, each.words)
            for each, decision in entered.items()
        )
        placings = award(
            entries,
            rules.budget,
            review.minimum_score,
            review.lottery_band,
            rules.seed,
            review.duplicate_similarity,
        )
    decisions = {}
    for placing in placings:
        submission = by_author[placing.entry.applicant]
        twin = by_author[placing.twin].name if placing.twin else None
        decisions[submission.name] = _placed(entered[submission], placing, review.minimum_score, twin)
    return decisions


def equal_share(budget: int, among: int, most: int | None) -> int:
    share = budget // max(among, 1)
    return share if most is None else min(share, most)


def _cut_to(share: int, asked: Limits, cost_of: Pricer) -> Limits | None:
    """The time and the model budget, cut in proportion. None if the share buys neither."""
    least = cost_of(asked.model_copy(update={"duration": "1s", "model_budget": 0}))
    room, wanted = share - least, max(cost_of(asked) - least, 1)
    time = (seconds(asked.duration) - 1) * room // wanted
    if time < 1:
        return None
    model_budget = dollars(micros(asked.model_budget) * room // wanted)
    cut = asked.model_copy(update={"duration": duration(time), "model_budget": model_budget})
    return cut if cost_of(cut) <= share else None


def _shared(submission: Submission, standing: Decision, share: int, cost_of: Pricer) -> Decision:
    funded = standing.updated(
        phase="Funded", reason="Funded", message=f"Granted an equal share, {printed(share)}.", cost=share
    )
    if (standing.cost or 0) <= share:
        return funded
    if cut := _cut_to(share, submission.limits, cost_of):
        buys = f"It buys {cut.duration} and a model budget of {printed(micros(cut.model_budget))}."
        return funded.updated(limits=cut, message=f"{funded.message} {buys}")
    message = f"An equal share, {printed(share)}, buys no time on the machine that it asks for."
    return standing.updated(phase="Rejected", reason="ShareTooSmall", message=message)


def decide(
    submissions: Iterable[Submission], standing: Mapping[str, Decision], rules: Rules, cost_of: Pricer
) -> dict[str, Decision]:
    """Turns every proposal that awaits the award into a Funded or a Rejected one."""
    entered = {each: standing[each.name] for each in submissions if standing[each.name].awaits_award}
    if rules.form != "Swarm":
        return {**standing, **ranked(entered, rules)}
    share = equal_share(rules.budget, len(entered), rules.max_grant)
    return {**standing, **{each.name: _shared(each, entered[each], share, cost_of) for each in entered}}
