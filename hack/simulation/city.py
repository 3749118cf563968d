"""Made-up investigators, judges and results. Only the award and the reputation are Grantry's."""

import random
from dataclasses import dataclass
from math import exp

from grantry.api.review import Review
from grantry.society.awards import Applicant, Entry, award, weighted_mean
from grantry.society.reputation import Finding, reputation

INVESTIGATORS, CALLS, GRANTS_A_CALL = 300, 100, 15
PROPOSING = 0.5  # the chance that an investigator answers a call with a proposal
# A proposal's merit, in points, is the sum of its author's ability and its idea's worth: both are normal.
ABILITY, IDEA, JUDGES_ERROR = 4, 8, 8  # standard deviations
USUAL_SCORE = 55
HALO = 40  # what a judge who sees the author adds for the whole range of reputation
EVEN_ODDS_AT, ODDS_SCALE = 15, 10  # the chance of a gain is logistic in merit


@dataclass(frozen=True)
class History:
    won: list[list[int]]  # after each call, the grants that each investigator has had
    gains: int


def _finding(merit: float, luck: float) -> Finding:
    """Of the projects that find no gain, half are sound negative results."""
    chance = 1 / (1 + exp((EVEN_ODDS_AT - merit) / ODDS_SCALE))
    if luck < chance:
        return Finding(cleared=True, outcome="Positive")
    return Finding(cleared=True, outcome="Negative" if luck < (1 + chance) / 2 else "Inconclusive")


def live(review: Review, seed: int, investigators: int = INVESTIGATORS, calls: int = CALLS) -> History:
    """A seed gives the same people, ideas, errors and luck under any review."""
    chance = random.Random(seed)
    abilities = {Applicant("lab", str(at)): chance.gauss(0, ABILITY) for at in range(investigators)}
    findings: dict[Applicant, list[Finding]] = {each: [] for each in abilities}
    won = []
    for call in range(calls):
        entries, prospects = [], {}
        for who in (each for each in abilities if chance.random() < PROPOSING):
            merit = abilities[who] + chance.gauss(0, IDEA)
            seen = USUAL_SCORE + merit
            if review.reputation == "Visible":
                seen += HALO * (reputation(findings[who], reward_negative=True) - 0.5)
            scores = [(min(max(chance.gauss(seen, JUDGES_ERROR), 0), 100), j.weight) for j in review.judges]
            entries.append(Entry(who, weighted_mean(scores), cost=1))
            prospects[who] = _finding(merit, chance.random())
        placings = award(entries, GRANTS_A_CALL, review.minimum_score, review.lottery_band, f"{seed}/{call}")
        for who in (each.entry.applicant for each in placings if each.outcome == "Funded"):
            findings[who].append(prospects[who])
        won.append([len(each) for each in findings.values()])
    return History(won, sum(each.outcome == "Positive" for own in findings.values() for each in own))


def gini(amounts: list[int]) -> float:
    count = len(amounts)
    weighted = sum((2 * rank - count - 1) * each for rank, each in enumerate(sorted(amounts), start=1))
    return weighted / (count * sum(amounts))
