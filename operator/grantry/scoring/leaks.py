"""Finds what a task withholds in the text that it shows to agents."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice

from grantry.api.task import TaskSpec
from grantry.network.rules import BlockList
from grantry.network.urls import MalformedUrlError, links_in, parse

PHRASE_WORDS = 8  # so many of the hint's words in a row are no coincidence
DATA_NUMBERS = 2000  # among more decimals than this, any figure turns up by chance
LONGEST_TITLE = 300  # a glob is matched against this much of a line at a time

_WORD = re.compile(r"\w+")
_DECIMAL = re.compile(r"(?<![\w.])(?:[0-9]{1,15}\.[0-9]{1,15}|[0-9]{1,15}(?=\s?%)|[0-9]{3,15})(?!\w|\.[0-9])")


def _phrases(text: str, length: int) -> Iterator[tuple[str, ...]]:
    words = _WORD.findall(text.lower())
    return zip(*(islice(words, start, None) for start in range(length)), strict=False)


class Withheld:
    def __init__(self, task: TaskSpec) -> None:
        self._length = min(PHRASE_WORDS, len(_WORD.findall(task.hint or "")))
        self._hint = set(_phrases(task.hint or "", self._length))
        self._blocked = BlockList(task.network.block)
        self._references = {
            (Decimal(repr(metric.reference)) * scale).normalize(): f"{metric.name} in {subtask.name}"
            for subtask in task.subtasks
            for metric in subtask.metrics
            if metric.reference is not None and metric.reference != metric.baseline
            for scale in (1, 100, Decimal("0.01"))  # a fraction may be shown as a percentage, and the reverse
        }

    def leaks(self, text: str, *, prose: bool) -> list[str]:
        """Each completes a sentence about the text."""
        found = [*self._hints(text), *self._figures(text, 2 if prose else 3), *self._addresses(text)]
        return list(dict.fromkeys(found))

    def _hints(self, text: str) -> Iterator[str]:
        if self._hint and (
            phrase := next(filter(self._hint.__contains__, _phrases(text, self._length)), None)
        ):
            yield f"repeats the hint: {' '.join(phrase)}"

    def _figures(self, text: str, digits: int) -> Iterator[str]:
        written = [match[0] for match in islice(_DECIMAL.finditer(text), DATA_NUMBERS + 1)]
        for figure in written if len(written) <= DATA_NUMBERS else []:
            number = Decimal(figure).normalize()
            # 0.9 or 100 says little, while 0.900 is somebody's result.
            precise = len((Decimal(figure) if "." in figure else number).as_tuple().digits) >= digits
            if precise and number in self._references:
                yield f"gives the reference of {self._references[number]}: {figure}"

    def _addresses(self, text: str) -> Iterator[str]:
        if not self._blocked:
            return
        for link in dict.fromkeys(links_in(text)):
            with suppress(MalformedUrlError):
                if self._blocked.matches(parse(link)):
                    yield f"names a blocked address: {link[:LONGEST_TITLE]}"
        lowered = text.lower()
        for line in lowered.splitlines() if self._blocked.mentions(lowered) else []:
            for start in range(0, len(line), LONGEST_TITLE // 2):
                if self._blocked.mentions(part := line[start : start + LONGEST_TITLE]):
                    yield f"matches a glob of the block list: {part.strip()}"
                    return
