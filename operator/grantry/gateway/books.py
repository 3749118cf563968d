"""This replica's dealings with the ledger. Whatever queues during one commit goes into the next."""

import asyncio
import itertools
import logging
import secrets
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import orjson

from grantry.gateway.errors import no_ledger
from grantry.store import holds
from grantry.store.database import Connection, Pool
from grantry.store.holds import NO_LEDGER, HoldRequest, Kind, Outcome, Settlement
from grantry.store.tokens import Caller
from grantry.store.transcripts import Entry, Link

log = logging.getLogger(__name__)

_BATCH = 256
_CROWD = 4  # requests for holds that wait at once
_BATCH_BYTES = 8 * 2**20
_RETRY_SECONDS = 0.25
_LINGER_SECONDS = 0.005  # nobody waits for a settlement, so it waits for a hold to share a commit with


@dataclass(slots=True)
class Hold:
    """Money set aside. Its holder fills in the rest before it is settled."""

    id: str
    purse_id: int
    amount: int = 0
    cost: int | None = None
    """Left unknown, the whole amount is charged."""
    detail: dict[str, str | int] | None = None
    """For the journal. Never a client's text: what PostgreSQL refuses would block every settlement."""
    entry: Entry | None = None
    links: Sequence[Link] = ()

    @property
    def charge(self) -> int:
        return self.amount if self.cost is None else self.cost


type _Asking = tuple[Hold, HoldRequest, asyncio.Future[Outcome | None]]
type _Settling = tuple[Hold, Settlement]


class Books:
    def __init__(self, pool: Pool, on_outage: Callable[[], None]) -> None:
        self.replica = secrets.randbits(62) + 2**62
        self.open_holds = 0
        self._pool, self._on_outage = pool, on_outage
        self._numbers = itertools.count()
        self._asking: deque[_Asking] = deque()
        self._settling: deque[_Settling] = deque()
        self._due = asyncio.Event()
        self._lingering: asyncio.TimerHandle | None = None
        self._trading = self._put_off = False
        self._failing = False

    @property
    def idle(self) -> bool:
        return not (self.open_holds or self._asking or self._trading)

    async def hold(self, caller: Caller, least: int, most: int) -> tuple[Outcome, Hold]:
        """The hold must be settled if, and only if, the outcome is `held`."""
        hold = Hold(f"{self.replica:x}-{next(self._numbers):08x}", caller.purse_id)
        answer: asyncio.Future[Outcome | None] = asyncio.get_running_loop().create_future()
        self._asking.append((hold, HoldRequest(hold.id, hold.purse_id, caller.digest, least, most), answer))
        self._due.set()
        if (outcome := await answer) is None:
            raise no_ledger()
        return outcome, hold

    def settle(self, hold: Hold, kind: Kind) -> None:
        """Committed within milliseconds, or retried until it is."""
        detail = orjson.dumps(hold.detail).decode() if hold.detail else None
        self._settling.append((hold, Settlement(hold.id, hold.purse_id, kind, hold.cost, detail)))
        if self._lingering is None:
            self._lingering = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._due.set)

    def _release(self, hold: Hold) -> None:
        hold.cost = 0
        self.settle(hold, "model")

    async def commit_batches(self) -> None:
        while True:
            await self._due.wait()
            self._trading = True
            try:
                async with self._pool.acquire(timeout=5) as connection:
                    while self._due.is_set():
                        await self._trade(connection)
            except Exception as error:
                self._failed(error)
                await asyncio.sleep(_RETRY_SECONDS)
            self._trading = False

    def _next_batch(self) -> tuple[list[_Asking], list[_Settling]]:
        asking = [self._asking.popleft() for _ in range(min(_BATCH, len(self._asking)))]
        settling: list[_Settling] = []
        size = 0
        # Settlements are most of a commit's work. A crowd goes ahead of them, but never twice running.
        self._put_off = len(asking) >= _CROWD and not self._put_off
        while not self._put_off and self._settling and len(settling) < _BATCH and size < _BATCH_BYTES:
            settling.append(self._settling.popleft())
            size += sum([len(link.data) for link in settling[-1][0].links])
        if self._lingering:
            self._lingering.cancel()
            self._lingering = None
        if not (self._asking or self._settling):
            self._due.clear()
        return asking, settling

    async def _trade(self, connection: Connection) -> None:
        asking, settling = self._next_batch()
        try:
            answers = await holds.trade(
                connection,
                self.replica,
                [settlement for _, settlement in settling],
                [request for _, request, _ in asking],
                [link for hold, _ in settling for link in hold.links],
                [hold.entry for hold, _ in settling if hold.entry],
            )
        except Exception:
            self._asking.extend(asking)
            self._settling.extendleft(reversed(settling))
            # The commit may have happened, and only its answer been lost.
            self.open_holds += len(asking)
            for hold, _, _ in asking:
                self._release(hold)
            raise
        self.open_holds -= len(settling)
        for (hold, _, answer), (outcome, amount) in zip(asking, answers, strict=True):
            hold.amount = amount
            self.open_holds += outcome == "held"
            if not answer.cancelled():
                answer.set_result(outcome)
            elif outcome == "held":
                self._release(hold)
        if self._failing:
            self._failing = False
            log.info("the ledger answers again")

    def _failed(self, error: Exception) -> None:
        """Refuses all who wait for a hold, and keeps the settlements for the next try."""
        if not self._failing:
            self._failing = True
            log.warning("the ledger does not answer: %r", error, exc_info=not isinstance(error, NO_LEDGER))
        self._on_outage()
        for _, _, answer in self._asking:
            if not answer.cancelled():
                answer.set_result(None)
        self._asking.clear()
        if self._settling:
            self._due.set()
        else:
            self._due.clear()

    async def report_alive(self) -> None:
        while True:
            try:
                await holds.report_alive(self._pool, self.replica)
            except Exception as error:
                log.debug("could not report: %r", error)
            await asyncio.sleep(holds.HEARTBEAT.total_seconds())
