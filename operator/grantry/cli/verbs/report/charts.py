"""Where the report's marks go. Positions are percentages of a plot, so text keeps its size on a phone."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate

from grantry.protocol.report import Spending

_TICKS = 5  # about as many gaps as this, at most
_HUGE = 1e300  # a grader may report any finite number, and differences must stay finite
_DAY = 86400
_GAPS = (
    1,
    2,
    5,
    15,
    30,
    60,
    120,
    300,
    900,
    1800,
    3600,
    7200,
    21600,
    43200,
    _DAY,
    2 * _DAY,
    7 * _DAY,
    14 * _DAY,
)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def at(self, value: float) -> float:
        return round(100 * (min(max(value, self.low), self.high) - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        return round(100 - self.at(value), 2)


def axis(values: Iterable[float], form: str = "{}", unit: float = 1) -> Axis:
    """Covers the values, from one round number of units to another."""
    held = [min(max(each / unit, -_HUGE), _HUGE) for each in values] or [0]
    low, high = min(held), max(held)
    if high - low <= max(abs(high) * 1e-9, 1 / _HUGE):
        margin = abs(high) / 10 if abs(high) > 1 / _HUGE else 1
        low, high = low - margin * bool(low), high + margin
    power = math.floor(math.log10((high - low) / _TICKS))
    step = next(each * 10.0**power for each in (1, 2, 5, 10, 20) if each * 10.0**power * _TICKS >= high - low)
    marks = [each * step for each in range(math.floor(low / step), math.ceil(high / step) + 1)]
    digits = max(0, -math.floor(math.log10(step) + 1e-9))
    if form.startswith("$") and digits == 1:
        digits = 2
    style = f",.{digits}f" if digits <= 6 and max(-low, high) < 1e7 else ".3g"
    ticks = [(each * unit, form.format(format(each, style))) for each in marks]
    return Axis(ticks[0][0], ticks[-1][0], ticks)


def dollar_axis(amounts: Iterable[float]) -> Axis:
    return axis([0, *amounts], "${}")


def duration_axis(seconds: Iterable[float]) -> Axis:
    most = max(seconds, default=0)
    name, unit = ("h", 3600) if most > 3 * 3600 else ("min", 60) if most > 180 else ("s", 1)
    return axis([0, most], f"{{}} {name}", unit)


def _moments(start: int, end: int) -> tuple[list[datetime], str]:
    """A few round times between these two, and how to write them."""
    span = end - start
    if gap := next((each for each in _GAPS if span / each <= _TICKS), None):
        form = "%H:%M:%S" if gap < 60 else "%H:%M" if gap < _DAY else "%d %b"
        return [datetime.fromtimestamp(at, UTC) for at in range(-(-start // gap) * gap, end + 1, gap)], form
    months = next((each for each in (1, 2, 3, 6) if span / (each * 30 * _DAY) <= _TICKS), None)
    first, last = (datetime.fromtimestamp(each, UTC) for each in (start, end))
    every = months or 12 * math.ceil(span / (365 * _DAY) / _TICKS)
    counts = range(12 * first.year, 12 * last.year + 12, every)
    firsts = (datetime(each // 12, each % 12 + 1, 1, tzinfo=UTC) for each in counts)
    return [each for each in firsts if first <= each <= last], "%b %Y" if months else "%Y"


def calendar_axis(start: int, end: int) -> Axis:
    moments, form = _moments(start, end)
    return Axis(start, end, [(each.timestamp(), format(each, form)) for each in moments])


@dataclass(frozen=True)
class Stack:
    x: Axis
    y: Axis
    layers: list[tuple[str, str]]
    """Each purpose with its polygon's points, the tallest first: each is drawn over the one before."""


def running_total(spending: Spending, purposes: Sequence[str]) -> Stack:
    charged = {int(each.start.timestamp()): each.spent for each in spending.intervals}
    edges = range(min(charged), max(charged) + spending.step + 1, spending.step)
    x, y = calendar_axis(edges[0], edges[-1]), dollar_axis([sum(spending.by_purpose.values())])
    layers, heights = [], [0.0] * len(edges)
    for purpose in (each for each in purposes if spending.by_purpose.get(each)):
        sums = accumulate((charged.get(edge, {}).get(purpose, 0) for edge in edges[:-1]), initial=0.0)
        heights = [below + own for below, own in zip(heights, sums, strict=True)]
        points = (f"{x.at(edge):g},{y.down(height):g}" for edge, height in zip(edges, heights, strict=True))
        layers.append((purpose, f"{' '.join(points)} 100,100"))
    return Stack(x, y, layers[::-1])


def share(part: float, whole: float) -> float:
    """A bar's length."""
    return round(100 * min(max(part / whole, 0), 1), 2) if whole > 0 else 0
