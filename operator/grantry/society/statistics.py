"""Statistics that are None where the numbers do not define them."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence
from math import fsum, sqrt

_LEAST_PAIRS = 3  # two always correlate perfectly


def mean(values: Collection[float]) -> float | None:
    return statistics.fmean(values) if values else None


def spread(values: Collection[float]) -> float | None:
    return statistics.stdev(values) if len(values) > 1 else None


def spearman(pairs: Sequence[tuple[float, float]]) -> float | None:
    first, second = [one for one, _ in pairs], [other for _, other in pairs]
    if len(pairs) < _LEAST_PAIRS or len(set(first)) == 1 or len(set(second)) == 1:
        return None
    return round(statistics.correlation(first, second, method="ranked"), 4)


def effective_number(items: Collection[Collection[str]]) -> float | None:
    """One over the mean cosine similarity of all pairs of these sets, each with itself included.

    It is 1 if they are all alike, and their number if none shares anything with another. For sets of one
    label it is the inverse Simpson index. The sum over pairs is the squared length of the sum of the items.
    """
    total: dict[str, float] = defaultdict(float)
    for item in items:
        for feature in item:
            total[feature] += 1 / sqrt(len(item))
    return round(len(items) ** 2 / fsum(each**2 for each in total.values()), 4) if total else None
