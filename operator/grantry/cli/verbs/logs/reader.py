"""Merges a run's record, transcript, refusals and pods into one stream, in the order of time."""

import heapq
from collections.abc import Hashable, Iterator
from datetime import UTC, datetime

from grantry.cli.dossier import Dossier
from grantry.cli.verbs.logs.narration import Happening, moment
from grantry.protocol.dossier import PodLife, Progress, RefusedUrl
from grantry.protocol.record import Entry
from grantry.protocol.transcript import ModelCall

# A call is stored when it ends and numbered by when it began, so a slow one lands among those already shown.
_LOOK_BACK = 64
_BEGINNING = datetime.min.replace(tzinfo=UTC)


def _pod_events(pod: PodLife) -> Iterator[PodLife]:
    if pod.started_at:
        yield PodLife(number=pod.number, stage=pod.stage, started_at=pod.started_at)
    if pod.ended_at:
        yield pod


class Reader:
    """Gives each happening once, however often it is asked, and wherever a request broke off."""

    def __init__(self, dossier: Dossier, tail: int | None) -> None:
        self._dossier, self._tail = dossier, tail
        self._entries = self._calls = self._skipped_calls = 0
        self._given: set[Hashable] = set()

    def _is_new(self, happening: Happening) -> bool:
        if isinstance(happening, Entry):
            self._entries = happening.number
            return True
        key: Hashable = type(happening), moment(happening)
        if isinstance(happening, RefusedUrl):
            key = happening.reason, happening.url
        elif isinstance(happening, ModelCall):
            key = happening.at, hash(happening.answer.model_dump_json())
        new = key not in self._given
        self._given.add(key)
        return new

    def news(self, progress: Progress) -> Iterator[Happening]:
        if self._tail is not None:
            self._entries = max(progress.entries - self._tail, 0)
            self._skipped_calls, self._tail = max(progress.calls - self._tail, 0), None
        again = max(self._calls - _LOOK_BACK, self._skipped_calls)
        sources: list[Iterator[Happening]] = [
            self._dossier.entries(self._entries, progress.entries),
            self._dossier.calls(again, progress.calls if progress.calls > self._calls else 0),
            iter(progress.refusals),
            (event for pod in progress.pods for event in _pod_events(pod)),
        ]
        yield from filter(self._is_new, heapq.merge(*sources, key=lambda each: moment(each) or _BEGINNING))
        self._calls = progress.calls
        outcomes = progress.conclusion, progress.grading, progress.inspection
        yield from (each for each in outcomes if each and self._is_new(each))
