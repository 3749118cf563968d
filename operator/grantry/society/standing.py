"""What other labs' verifications make of a paper."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from grantry.api.run import PaperStanding, Verification


@dataclass(frozen=True)
class Check:
    """A cleared and published verification, by another lab than the paper's."""

    verdict: Verification
    call: int
    """The call that funded it. Later calls have higher numbers."""
    settles: bool = False
    """Whether that call cited the paper while it was Disputed."""


def standing(checks: Collection[Check]) -> PaperStanding:
    """A call written against a dispute sets aside what earlier calls found, once it has a verdict."""
    decisive = [each for each in checks if each.verdict != "Inconclusive"]
    since = max((each.call for each in decisive if each.settles), default=0)
    verdicts = {each.verdict for each in decisive if each.call >= since}
    if len(verdicts) > 1:
        return "Disputed"
    return "Confirmed" if "Confirmed" in verdicts else "Refuted" if verdicts else "Unverified"


def standing_among(paper: int, checks: Iterable[tuple[int, int, Check]]) -> PaperStanding:
    """A check that stands Refuted counts for nothing.

    `checks` are those of the paper, those of its checks and so on, each after its own number and its
    subject's. A paper has a higher number than any that it checks.
    """
    counted: dict[int, list[Check]] = defaultdict(list)
    for number, subject, check in sorted(checks, key=lambda each: each[0], reverse=True):
        if standing(counted[number]) != "Refuted":
            counted[subject].append(check)
    return standing(counted[paper])
