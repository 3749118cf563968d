"""Keeps a model within its maxConcurrent, over all replicas together."""

import asyncio
import contextlib
import itertools
import logging

from grantry.gateway.errors import no_ledger
from grantry.store.database import Pool
from grantry.store.turns import Turn, share_turns

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1  # how soon a replica notices what another has freed


class Turns:
    def __init__(self, pool: Pool, replica: int, model: str, limit: int) -> None:
        self._pool, self._replica, self._model, self._limit = pool, replica, model, limit
        self._numbers = itertools.count()
        self._turns: dict[int, tuple[int, asyncio.Future[bool]]] = {}
        self._changed = asyncio.Event()

    async def take(self, purse_id: int) -> int:
        number, granted = next(self._numbers), asyncio.get_running_loop().create_future()
        self._turns[number] = purse_id, granted
        self._changed.set()
        try:
            if not await granted:
                raise no_ledger()
        except BaseException:
            self.give_back(number)
            raise
        return number

    def give_back(self, number: int) -> None:
        del self._turns[number]
        self._changed.set()

    def _waiting(self) -> dict[int, asyncio.Future[bool]]:
        return {number: granted for number, (_, granted) in self._turns.items() if not granted.done()}

    async def keep_sharing(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS if self._waiting() else None):
                    await self._changed.wait()
            await self.share()

    async def share(self) -> None:
        self._changed.clear()
        turns = [Turn(number, purse, granted.done()) for number, (purse, granted) in self._turns.items()]
        try:
            ours = await share_turns(self._pool, self._replica, self._model, self._limit, turns)
        except Exception as error:
            log.debug("could not share turns: %r", error)
            for granted in self._waiting().values():
                granted.set_result(False)
            self._changed.set()
            await asyncio.sleep(POLL_SECONDS)
            return
        for number, granted in self._waiting().items():
            if number in ours:
                granted.set_result(True)
