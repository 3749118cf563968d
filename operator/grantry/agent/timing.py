"""Adds up wall and retry time. The record gives that of earlier attempts."""

import time
from datetime import datetime

from grantry.protocol.outcomes import Conclusion
from grantry.protocol.record import Entry, Handoff, Started, Turn


class Timing:
    def __init__(self) -> None:
        self._began = self._lost_until = time.monotonic()
        self._earlier = 0.0  # the wall time of earlier attempts
        self._retry = self._unrecorded = 0.0  # time lost to the provider: in the record, and not yet in it
        self._last_at: datetime | None = None

    def add(self, entry: Entry) -> None:
        if isinstance(entry.event, Turn | Handoff):
            self._retry += entry.event.retry_seconds
        if entry.at:  # only entries that were read back have one
            if self._last_at and not isinstance(entry.event, Started):
                self._earlier += max(0, (entry.at - self._last_at).total_seconds())
            self._last_at = entry.at

    def add_lost(self, since: float) -> None:
        """Time that several members lost together counts once."""
        now = time.monotonic()
        self._unrecorded += now - max(since, self._lost_until)
        self._lost_until = now

    def take_lost(self) -> float:
        """For the entry that is about to be recorded."""
        seconds, self._unrecorded = self._unrecorded, 0
        return round(seconds, 3)

    def fill_in(self, conclusion: Conclusion) -> None:
        wall = self._earlier + time.monotonic() - self._began
        retry = min(wall, self._retry + self._unrecorded)
        conclusion.wall_seconds, conclusion.retry_seconds = round(wall, 3), round(retry, 3)
        conclusion.active_seconds = round(wall - retry, 3)
