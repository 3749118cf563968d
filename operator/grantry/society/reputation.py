"""An investigator's reputation: (wins + 1) / (wins + losses + 2), over the results of its runs."""

from collections.abc import Iterable
from dataclasses import dataclass

from grantry.api.run import Contribution, PaperOutcome, PaperStanding, Verification

REJECTION_LOSSES = 4
REFUTATION_LOSSES = 2


@dataclass(frozen=True)
class Finding:
    """The result of a funded run that completed."""

    cleared: bool | None  # None while it waits for the mayor's ruling
    improved: bool | None = None  # by the grader; open-ended work has none
    outcome: PaperOutcome | None = None  # None without a paper
    standing: PaperStanding = "Unverified"
    verification: Verification | None = None  # its own verdict on another lab's paper
    prediction_held: bool | None = None


def is_improvement(improved: bool | None, outcome: PaperOutcome | None, verdict: Verification | None) -> bool:
    """Where there is a grader, it and not the paper says so. Repeating another's gain is no new one."""
    return (outcome == "Positive" if improved is None else improved) and not verdict


def contributions(finding: Finding) -> list[Contribution]:
    made: dict[Contribution, bool] = {
        "Improvement": is_improvement(finding.improved, finding.outcome, finding.verification),
        "NegativeResult": finding.outcome == "Negative",
        "FailedPrediction": finding.prediction_held is False,
        "Verification": finding.verification is not None,
    }
    return [kind for kind, found in made.items() if found and finding.cleared]


def _succeeded(finding: Finding, reward_negative: bool) -> bool:
    if finding.verification:  # either verdict earns the same, so a skeptic has no side
        return finding.verification != "Inconclusive"
    made = contributions(finding)
    return "Improvement" in made or (reward_negative and "NegativeResult" in made)


def tally(finding: Finding, *, reward_negative: bool) -> tuple[int, int]:
    """The wins and the losses that one result adds."""
    if finding.cleared is None:
        return 0, 0  # an inspector that fails also asks for a ruling, which must not cost an honest author
    if not finding.cleared:
        return 0, REJECTION_LOSSES
    if finding.standing == "Refuted":
        return 0, REFUTATION_LOSSES
    won = _succeeded(finding, reward_negative)
    return won + (finding.standing == "Confirmed"), (not won) + (finding.standing == "Disputed")


def reputation_from(wins: int, losses: int) -> float:
    return round((wins + 1) / (wins + losses + 2), 3)


def reputation(findings: Iterable[Finding], *, reward_negative: bool) -> float:
    tallies = [tally(each, reward_negative=reward_negative) for each in findings]
    return reputation_from(sum(wins for wins, _ in tallies), sum(losses for _, losses in tallies))
