"""Lets a request through once it has a turn and its worst case is held, and settles whatever happens next."""

import asyncio
import contextlib
import weakref
from collections.abc import AsyncIterator
from typing import Any

from aiohttp import web

from grantry.gateway import metrics
from grantry.gateway.books import Books, Hold
from grantry.gateway.errors import RefusalError, bad_token, not_sent
from grantry.gateway.turns import POLL_SECONDS, Turns
from grantry.money.amounts import printed
from grantry.store.holds import Kind
from grantry.store.tokens import Caller

PATIENCE_SECONDS = 120.0
_LAST_SETTLEMENTS_SECONDS = 10


class _Queue:
    """A purse's requests that wait for held money. Only the first keeps asking the ledger."""

    def __init__(self) -> None:
        self.first = asyncio.Lock()
        self.freed = asyncio.Event()


class Admission:
    def __init__(self, books: Books) -> None:
        self.books = books
        self._queues: weakref.WeakValueDictionary[int, _Queue] = weakref.WeakValueDictionary()
        self._waiting: set[asyncio.Timeout] = set()
        self._paying: set[asyncio.Task[Any]] = set()
        self._closing = False

    @contextlib.asynccontextmanager
    async def paid(
        self,
        request: web.Request,
        caller: Caller,
        kind: Kind,
        least: int,
        most: int,
        turns: Turns | None = None,
    ) -> AsyncIterator[Hold]:
        """Holds `most`, or all that the purse has left if that is less and reaches `least`; or refuses.

        However the block ends, the hold's `cost` is charged if it was set, and the whole hold if not.
        """
        hold, turn = await self._admit(request, caller, least, most, turns)
        task = asyncio.current_task()
        assert task is not None
        self._paying.add(task)
        try:
            yield hold
        finally:
            self.books.settle(hold, kind)
            self._paying.discard(task)
            if turns and turn is not None:
                turns.give_back(turn)
            if queue := self._queues.get(caller.purse_id):
                queue.freed.set()

    async def _admit(
        self, request: web.Request, caller: Caller, least: int, most: int, turns: Turns | None
    ) -> tuple[Hold, int | None]:
        deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS

        async def attempt() -> tuple[Hold, int | None] | None:
            # The turn comes first, so that nothing queues with money that a suspension could no longer stop.
            turn = hold = None
            if turns:
                async with self._waiting_until(deadline, "model_busy", "the model is at its maxConcurrent"):
                    turn = await turns.take(caller.purse_id)
            try:
                hold = await self._hold(request, caller, least, most)
            finally:
                if turns and turn is not None and hold is None:
                    turns.give_back(turn)
            return (hold, turn) if hold else None

        if caller.purse_id not in self._queues and (admitted := await attempt()):
            return admitted
        queue = self._queues.setdefault(caller.purse_id, _Queue())
        reason = "budget_held", "what is left of the budget is held for requests under way"
        async with self._waiting_until(deadline, *reason):
            await queue.first.acquire()
        try:
            while True:
                queue.freed.clear()
                if admitted := await attempt():
                    return admitted
                async with self._waiting_until(deadline, *reason):
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(queue.freed.wait(), POLL_SECONDS)
        finally:
            queue.first.release()

    async def _hold(self, request: web.Request, caller: Caller, least: int, most: int) -> Hold | None:
        """None if the money is there, but held."""
        if self._closing or request.transport is None:
            raise not_sent()
        outcome, hold = await self.books.hold(caller, least, most)
        match outcome:
            case "held":
                return hold
            case "busy":
                return None
            case "gone":
                raise bad_token()
            case "suspended":
                raise RefusalError(429, "suspended", "spending is suspended for now", retry_after=5)
            case "exhausted":
                message = (
                    f"{printed(hold.amount)} is left, and this request may cost {printed(least)} or more"
                )
                raise RefusalError(402, "budget_exhausted", f"the budget is spent: {message}")

    @contextlib.asynccontextmanager
    async def _waiting_until(self, deadline: float, code: str, message: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout_at(0 if self._closing else deadline) as timeout:
                self._waiting.add(timeout)
                try:
                    with metrics.WAITING.labels(code).track_inprogress():
                        yield
                finally:
                    self._waiting.discard(timeout)
        except TimeoutError:
            raise RefusalError(429, code, message, retry_after=1) from None

    async def drain(self, seconds: float) -> None:
        """Sends away those who wait, gives calls `seconds` to end, cuts off the rest, and settles all."""
        self._closing = True
        for timeout in self._waiting:
            if not timeout.expired():
                timeout.reschedule(0)
        await self._settled(seconds)
        for task in self._paying:
            task.cancel()
        await self._settled(_LAST_SETTLEMENTS_SECONDS)

    async def _settled(self, seconds: float) -> None:
        for _ in range(round(seconds / POLL_SECONDS)):
            if self.books.idle:
                return
            await asyncio.sleep(POLL_SECONDS)


ADMISSION = web.AppKey("admission", Admission)
