"""A de-duplicating work queue: one reconcile of a key at a time, with back-off and wake-up times."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Container
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import Counter, Histogram

log = logging.getLogger(__name__)

_DURATION = Histogram("grantry_reconcile_seconds", "How long a reconcile takes.", ["kind"])
_ERRORS = Counter("grantry_reconcile_errors", "Reconciles that failed, and will be tried again.", ["kind"])
_FIRST_RETRY, _LONGEST_RETRY = 0.1, 5.0
_LONGEST_GIVING_WAY = 0.5


class Key(NamedTuple):
    kind: str  # the plural
    namespace: str
    name: str


type Reconciler = Callable[[Key], Awaitable[None]]


class RetryError(Exception):
    """A failure that is expected now and then, and needs no traceback."""


class Queue:
    """Keys of the `urgent` kinds have a lane and workers of their own, so no flood of others delays them."""

    def __init__(self, urgent: Container[str] = ()) -> None:
        self._urgent_kinds = urgent
        self._urgent: asyncio.Queue[Key] = asyncio.Queue()
        self._ordinary: asyncio.Queue[Key] = asyncio.Queue()
        self._bulk_turn_ends = 0.0
        self._wanted: set[Key] = set()
        self._running: set[Key] = set()
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._failures: dict[Key, int] = {}

    def _lane(self, key: Key) -> asyncio.Queue[Key]:
        return self._urgent if key.kind in self._urgent_kinds else self._ordinary

    def add(self, key: Key) -> None:
        if key not in self._wanted:
            self._wanted.add(key)
            if key not in self._running:
                self._lane(key).put_nowait(key)

    def add_after(self, key: Key, seconds: float) -> None:
        """The earliest of several wake-up times counts. Any reconcile of the key clears it."""
        loop = asyncio.get_running_loop()
        when = loop.time() + max(seconds, 0.01)
        if timer := self._timers.get(key):
            if timer.when() <= when:
                return
            timer.cancel()
        self._timers[key] = loop.call_at(when, self.add, key)

    async def give_way(self) -> None:
        """Bulk work waits here, between its steps, for the urgent lane to empty.

        A reconcile takes dozens of turns of the event loop, and bulk work makes every turn long. It is still
        left a third of the time: after a wait it goes on unhindered for half as long.
        """
        clock = asyncio.get_running_loop().time
        if (began := clock()) < self._bulk_turn_ends:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_GIVING_WAY):
                await self._urgent.join()
        waited = clock() - began
        self._bulk_turn_ends = max(self._bulk_turn_ends, clock() + waited / 2)

    async def _work(self, lane: asyncio.Queue[Key], reconcile: Reconciler) -> None:
        while True:
            key = await lane.get()
            self._wanted.remove(key)
            self._running.add(key)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            errors = _ERRORS.labels(key.kind)  # made at zero, so that rate() sees the first
            try:
                with _DURATION.labels(key.kind).time():
                    await reconcile(key)
                self._failures.pop(key, None)
            except Exception as error:
                errors.inc()
                failures = self._failures[key] = self._failures.get(key, 0) + 1
                if failures.bit_count() == 1:  # the 1st, 2nd, 4th and so on: an outage does not flood the log
                    log.warning("%s %s/%s: %s", *key, error, exc_info=not isinstance(error, RetryError))
                self.add_after(key, min(_FIRST_RETRY * 2 ** min(failures, 10), _LONGEST_RETRY))
            finally:
                self._running.remove(key)
                if key in self._wanted:
                    lane.put_nowait(key)
                lane.task_done()
            await asyncio.sleep(0)  # a reconcile that never waits must not starve the watches

    async def serve(self, reconcile: Reconciler, workers: int) -> None:
        """With so many workers for each lane."""
        lanes = (self._urgent, self._ordinary)
        await asyncio.gather(*(self._work(lane, reconcile) for lane in lanes for _ in range(workers)))
