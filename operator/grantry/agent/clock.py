"""The agent's time. Every long wait runs under a clock, so that one stop ends them all."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal


def working_seconds(work_left: float, pod_seconds: float, pod_left: float) -> float:
    """Ends short of the pod's deadline, to leave time for the last entries and the conclusion."""
    return min(work_left, pod_left - min(30, max(3, pod_seconds / 20)))


class Clock:
    """A deadline that can also be stopped early. It ends no later than its parent, and the pod's has none."""

    def __init__(self, seconds: float = math.inf, parent: "Clock | None" = None) -> None:
        self._chain: list[Clock] = [self, *(parent._chain if parent else [])]
        self._deadline = time.monotonic() + seconds
        self._waits: set[asyncio.Timeout] = set()
        self._cancelled = False

    @property
    def pod_is_stopping(self) -> bool:
        return self._chain[-1]._cancelled

    def left(self) -> float:
        return max(0, min(clock._deadline for clock in self._chain) - time.monotonic())

    def stop(self) -> None:
        """Ends its waits and its children's."""
        is_pods = len(self._chain) == 1
        if self.left() or is_pods:  # otherwise it has run out, and that stays the cause
            self._cancelled, self._deadline = True, 0
            for wait in self._waits:
                if not wait.expired():
                    wait.reschedule(0)

    def interruption(self) -> Literal["PodStopped", "Cancelled", "Timeout"]:
        """Why a wait under it was cut short."""
        if self.pod_is_stopping:
            return "PodStopped"
        return "Cancelled" if any(clock._cancelled for clock in self._chain) else "Timeout"

    @asynccontextmanager
    async def limit(self, seconds: float = math.inf) -> AsyncIterator[None]:
        """Raises TimeoutError after `seconds`, at the deadline, or when the clock is stopped."""
        if not self.left():
            raise TimeoutError
        async with asyncio.timeout(min(seconds, self.left())) as wait:
            for clock in self._chain:
                clock._waits.add(wait)
            try:
                yield
            finally:
                for clock in self._chain:
                    clock._waits.discard(wait)
