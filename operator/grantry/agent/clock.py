"""The agent's time. Every long wait runs under it, so that one stop ends them all."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


def working_seconds(work_left: float, pod_seconds: float, pod_left: float) -> float:
    """Ends short of the pod's deadline, to leave time for the last entries and the conclusion."""
    return min(work_left, pod_left - min(30, max(3, pod_seconds / 20)))


class Clock:
    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self._waits: set[asyncio.Timeout] = set()
        self.pod_is_stopping = False

    def left(self) -> float:
        return 0 if self.pod_is_stopping else max(0, self._deadline - time.monotonic())

    def stop(self) -> None:
        self.pod_is_stopping = True
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)

    @asynccontextmanager
    async def limit(self, seconds: float = math.inf) -> AsyncIterator[None]:
        """Raises TimeoutError after `seconds`, at the deadline, or when the pod is stopped."""
        if not self.left():
            raise TimeoutError
        async with asyncio.timeout(min(seconds, self.left())) as wait:
            self._waits.add(wait)
            try:
                yield
            finally:
                self._waits.discard(wait)
