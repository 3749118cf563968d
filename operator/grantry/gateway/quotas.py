"""Bounds what a run's transcript takes of the database. Money does not: bytes may cost nothing."""

from collections import Counter

from grantry.gateway.errors import RefusalError
from grantry.store import transcripts
from grantry.store.database import Pool
from grantry.store.tokens import Caller

MAX_TRANSCRIPT_BYTES = 2 * 2**30
UNCHECKED_BYTES = 32 * 2**20  # that one replica records before it asks, so that few calls cost a query
_REMEMBERED_PURSES = 20_000


class TranscriptQuotas:
    def __init__(self) -> None:
        self._unchecked: Counter[int] = Counter()
        self._full: set[int] = set()

    def add(self, purse_id: int, size: int) -> None:
        if purse_id not in self._unchecked and len(self._unchecked) >= _REMEMBERED_PURSES:
            self._unchecked.clear()
        self._unchecked[purse_id] += size

    def needs_check(self, purse_id: int) -> bool:
        return self._unchecked[purse_id] > UNCHECKED_BYTES or purse_id in self._full

    async def check(self, pool: Pool, who: Caller) -> None:
        """Refuses as for a spent budget, at which agents stop in good order. Deliberation is our own."""
        if who.scope != "deliberation" and self._unchecked[who.purse_id] > UNCHECKED_BYTES:
            del self._unchecked[who.purse_id]
            if await transcripts.stored_size(pool, who.purse_id) > MAX_TRANSCRIPT_BYTES:
                self._full.add(who.purse_id)
        if who.purse_id in self._full:
            message = f"the budget is spent: a run's transcript holds at most {MAX_TRANSCRIPT_BYTES:,} bytes"
            raise RefusalError(402, "budget_exhausted", message)
