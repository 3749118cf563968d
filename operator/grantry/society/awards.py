"""From scores to an award. Nothing here depends on the order in which proposals arrived."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Literal

from grantry.society.duplicates import TwinIndex

Outcome = Literal["Funded", "BelowMinimum", "Duplicate", "OutOfBudget"]
CALLS_CHARGED = 3  # how many later calls a proposal's application cost is paid in


@dataclass(frozen=True, order=True)
class Applicant:
    lab: str
    investigator: str

    def __str__(self) -> str:
        return f"{self.lab}/{self.investigator}"

    def ticket(self, seed: str) -> bytes:
        """A place in the draw. By author and not by name, which an applicant could choose."""
        return hashlib.sha256(f"{seed}/{self}".encode()).digest()


@dataclass(frozen=True)
class Entry:
    applicant: Applicant
    score: float
    cost: int
    words: frozenset[str] = frozenset()  # none for work that may be funded twice


@dataclass(frozen=True)
class Placing:
    entry: Entry
    rank: int
    outcome: Outcome
    left: int  # of the budget, when its turn came
    twin: Applicant | None = None  # the author of the same work, funded before it


def weighted_mean(scores: Sequence[tuple[float, float]]) -> float:
    """Of (score, weight) pairs; rounded, so that float dust cannot break a tie or miss a minimum."""
    return round(fsum(score * weight for score, weight in scores) / fsum(weight for _, weight in scores), 4)


def over_lab_cap(applicants: Iterable[Applicant], cap: int, seed: str) -> set[Applicant]:
    seen: Counter[str] = Counter()
    over = set()
    for applicant in sorted(applicants, key=lambda each: each.ticket(f"{seed}/cap")):
        seen[applicant.lab] += 1
        if seen[applicant.lab] > cap:
            over.add(applicant)
    return over


def fund(order: Sequence[Entry], budget: int, minimum: float = 0, similarity: float = 1) -> list[Placing]:
    funded = TwinIndex({entry.applicant: entry.words for entry in order}, similarity)
    placings = []
    for rank, entry in enumerate(order, start=1):
        if entry.score < minimum:
            placings.append(Placing(entry, rank, "BelowMinimum", budget))
        elif twin := funded.twin_of(entry.applicant):
            placings.append(Placing(entry, rank, "Duplicate", budget, twin))
        elif entry.cost > budget:
            placings.append(Placing(entry, rank, "OutOfBudget", budget))
        else:
            placings.append(Placing(entry, rank, "Funded", budget))
            funded.add(entry.applicant)
            budget -= entry.cost
    return placings


def award(
    entries: Iterable[Entry], budget: int, minimum: float, band: float, seed: str, similarity: float = 1
) -> list[Placing]:
    """Going down the ranking, funds each entry that reaches the minimum, is new and fits what is left.

    The funding line is the score of the first entry that others crowd out.
    Entries within `band` of it, and at the minimum or above, swap places by lot.
    """
    order = sorted(entries, key=lambda entry: (-entry.score, entry.applicant.ticket(seed)))
    placings = fund(order, budget, minimum, similarity)
    crowded_out = (
        each.entry for each in placings if each.outcome == "OutOfBudget" and each.entry.cost <= budget
    )
    if not band or not (line := next(crowded_out, None)):
        return placings
    near = [
        at
        for at, entry in enumerate(order)
        if abs(entry.score - line.score) <= band and entry.score >= minimum
    ]
    drawn = slice(near[0], near[-1] + 1)
    order[drawn] = sorted(order[drawn], key=lambda entry: entry.applicant.ticket(f"{seed}/lottery"))
    return fund(order, budget, minimum, similarity)
