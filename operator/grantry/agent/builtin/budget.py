"""Shares the model budget among the lead and its members, and keeps back what the paper will cost.

The gateway keeps the run inside its budget whatever happens here, but it cannot tell whose call is whose.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from grantry.money.tariffs import Quote
from grantry.pod.gateway import Gateway
from grantry.protocol.brief import ALLOWANCE_PATH, Allowance, Brief

OVERHEAD_TOKENS = 4000  # the gateway holds for a token a byte, and for what a provider adds
LEAST_ANSWER_TOKENS = 1024
PAPER_TOKENS = 8192
GROWTH_BYTES = 20_000  # what the lead's prompt may gain before the paper is asked for
SETTLING_SECONDS = 0.05


class OutOfCreditError(Exception):
    pass


class Permit(NamedTuple):
    credit: int
    answer_tokens: int


class Budget:
    def __init__(self, gateway: Gateway, brief: Brief) -> None:
        self._gateway, self._brief, self._answer = gateway, brief, brief.answer_tokens
        self._queue, self._freed = asyncio.Lock(), asyncio.Event()
        self._promised = 0  # the worst cases of our calls under way

    def _quote(self, prompt_bytes: int) -> Quote:
        tariff = self._brief.tariff
        return tariff.quote(prompt_bytes + OVERHEAD_TOKENS) if tariff else Quote(0, 0)

    def reserve(self, lead_bytes: int, times: int) -> int:
        """For a paper and one correction of it, so many times over. Half of any budget is left for work."""
        paper = min(self._answer, PAPER_TOKENS)
        held, spent = self._quote(lead_bytes + GROWTH_BYTES), self._quote(lead_bytes // 3)
        return min(times * (held.cost(paper) + spent.cost(paper)), self._brief.model_budget // 2)

    @asynccontextmanager
    async def call(self, prompt_bytes: Callable[[], int], keep: Callable[[], int]) -> AsyncIterator[Permit]:
        """Waits in line until the call's worst case leaves `keep` untouched. Both may grow meanwhile."""
        async with self._queue:
            permit, worst = await self._permit(prompt_bytes, keep)
            self._promised += worst
        try:
            yield permit
        finally:
            self._promised -= worst
            self._freed.set()

    async def _permit(self, prompt_bytes: Callable[[], int], keep: Callable[[], int]) -> tuple[Permit, int]:
        pause = SETTLING_SECONDS
        while True:
            # Read before the ledger: a call of ours may not be held yet, and one that ended may still be.
            self._freed.clear()
            promised = self._promised
            left = await self._gateway.get(ALLOWANCE_PATH, Allowance)
            quote, mine = self._quote(prompt_bytes()), left.credit - keep()
            if mine < quote.cost(min(self._answer, LEAST_ANSWER_TOKENS)):
                raise OutOfCreditError
            # As the money runs out answers get shorter, but never because others are holding it.
            answer = quote.affordable_output(mine, self._answer)
            if quote.cost(answer) <= mine - left.held - promised:
                return Permit(left.credit, answer), quote.cost(answer)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._freed.wait(), pause)
            pause = min(2 * pause, 2)
