"""Follows a paper's numbers back to the commands that showed them."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import AsyncIterable, Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from grantry.protocol.outcomes import Evidence
from grantry.protocol.record import Command, Entry
from grantry.scoring.commands import runs_program

_NUMBER = re.compile(r"(?<![\w.])-?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,3})?")
_GROUPED = re.compile(r"(?<![\w.,])-?[0-9]{1,3}(?:,[0-9]{3}){1,6}(?:\.[0-9]{1,40})?")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_SCALES = (1, 100, 0.01)  # a fraction and a percentage are the same number


@dataclass(frozen=True)
class Trace:
    """What one command has to do with the numbers in question."""

    entry: int
    """Or, below zero, the number of a model call in the transcript of a third-party agent."""
    runs_program: bool
    typed: frozenset[float]
    shown: frozenset[float]


def place(entry: int) -> str:
    return f"entry {entry}" if entry > 0 else f"model call {-entry}"


def numbers_in(text: str) -> set[float]:
    text = _COLOUR.sub("", text)
    grouped = (number.replace(",", "") for number in _GROUPED.findall(text))
    return {*map(float, _NUMBER.findall(text)), *map(float, grouped)}


def significant_digits(value: float) -> int:
    return len(Decimal(repr(value)).normalize().as_tuple().digits)


@lru_cache(maxsize=4096)
def _margin(value: float) -> float:
    digits = max(2, significant_digits(value))
    last_place = min(0, Decimal(repr(value)).adjusted() - digits + 1)
    return 10.0**last_place / 2 + abs(value) * 1e-12 if value else 0


def rounding_to(value: float, ordered: Sequence[float]) -> set[float]:
    """The numbers that give `value` when rounded to its own digits, of which it has at least two."""
    margin = _margin(value)
    found: set[float] = set()
    for scale in _SCALES:
        low, high = (value - margin) * scale, (value + margin) * scale
        found.update(ordered[bisect_left(ordered, low) : bisect_right(ordered, high)])
    return found


def _among(text: str, values: Collection[float]) -> frozenset[float]:
    ordered = sorted(numbers_in(text)) if values else []
    return frozenset().union(*(rounding_to(value, ordered) for value in values if ordered))


def trace(entry: int, command: Command, values: Collection[float]) -> Trace:
    """Keeps only what bears on `values`, so that a long record need not be held in memory."""
    typed = _among(f"{command.command}\n{command.input}", values)
    shown = "" if command.tool == "delegate" else command.output  # members' reports are a model's words
    return Trace(entry, runs_program(command), typed, _among(shown, values))


async def traces_in(record: AsyncIterable[Entry], evidence: Sequence[Evidence]) -> list[Trace]:
    if not (values := {each.value for each in evidence}):
        return []
    return [
        trace(each.number, each.event, values) async for each in record if isinstance(each.event, Command)
    ]


def first_typed(traces: Sequence[Trace]) -> dict[float, int]:
    """The numbers that the agent wrote before any output had shown them, each with the entry.

    One of three digits or more may be rounded from what was shown. With fewer, any long log has a match.
    """
    origins: dict[float, int] = {}
    seen: set[float] = set()
    measured: list[float] = []
    for each in traces:
        for number in each.typed - seen:
            if significant_digits(number) < 3 or not rounding_to(number, measured):
                origins[number] = each.entry
        for number in each.shown - each.typed - seen:
            insort(measured, number)
        seen |= each.typed | each.shown
    return origins


def _fault(value: float, cited: Trace | None, origins: dict[float, int]) -> str | None:
    if cited is None:
        return "which is not a command in the record"
    shown = rounding_to(value, sorted(cited.shown))
    if not shown:
        return "whose output does not show it"
    if shown <= cited.typed and (not cited.runs_program or shown <= origins.keys()):
        return "which only echoes it from the command's own text"
    # Round numbers are typed all the time, as settings. That a program then prints one means little.
    telling = not cited.runs_program or all(significant_digits(number) > 2 for number in shown)
    if telling and shown <= origins.keys():
        first = min((origins[number] for number in shown), key=abs)
        return f"but the agent itself typed it in {place(first)}"
    return None


def unsupported(evidence: Sequence[Evidence], traces: Sequence[Trace]) -> list[tuple[Evidence, str]]:
    """The claims that the record does not bear out, each with a sentence that says why."""
    by_entry, origins = {each.entry: each for each in traces}, first_typed(traces)
    return [
        (each, f"{each.claim!r} ({each.value:.12g}) cites entry {each.command}, {fault}.")
        for each in evidence
        if (fault := _fault(each.value, by_entry.get(each.command), origins))
    ]


def last_sources(values: Sequence[float], traces: Sequence[Trace]) -> list[int | None]:
    """For each value, the last entry that bears it out."""
    origins, latest_first = first_typed(traces), [each for each in reversed(traces) if each.shown]
    return [
        next((each.entry for each in latest_first if not _fault(value, each, origins)), None)
        for value in values
    ]
