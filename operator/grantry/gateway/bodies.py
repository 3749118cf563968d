"""Reads request bodies, within limits that keep one purse from filling the replica's memory."""

from typing import Self

from aiohttp import web

from grantry.gateway.errors import RefusalError, broken_body, too_large

MAX_BODY = 32 * 2**20
PURSE_BYTES = 64 * 2**20
REQUEST_BYTES = 32 * 2**10  # what an open request counts for, besides its body
# Once the replica holds this much, only purses that have little in it may add more.
CROWDED_BYTES, CROWDED_PURSE_BYTES = 256 * 2**20, 4 * 2**20


class Memory:
    """The bytes of the requests under way, by purse."""

    def __init__(self) -> None:
        self._total = 0
        self._purses: dict[int, int] = {}

    def take(self, purse_id: int, size: int) -> None:
        taken = self._purses.get(purse_id, 0) + size
        if taken > (CROWDED_PURSE_BYTES if self._total > CROWDED_BYTES else PURSE_BYTES):
            raise RefusalError(429, "too_many_requests", "too many requests are under way", retry_after=1)
        self._purses[purse_id] = taken
        self._total += size

    def give_back(self, purse_id: int, size: int) -> None:
        self._total -= size
        if left := self._purses.pop(purse_id) - size:
            self._purses[purse_id] = left


class Body:
    """Counts against its purse from the first byte read to the end of the `with` block."""

    def __init__(self, memory: Memory, purse_id: int) -> None:
        self._memory, self._purse_id, self._taken = memory, purse_id, 0

    def __enter__(self) -> Self:
        self._take(REQUEST_BYTES)
        return self

    def __exit__(self, *_: object) -> None:
        self._memory.give_back(self._purse_id, self._taken)

    def _take(self, size: int) -> None:
        self._memory.take(self._purse_id, size)
        self._taken += size

    async def read(self, request: web.Request) -> bytes:
        declared = request.content_length or 0
        pieces: list[bytes] = []
        while max(declared, self._taken - REQUEST_BYTES) <= MAX_BODY:
            if request.content.at_eof():
                return b"".join(pieces)
            try:
                pieces.append(await request.content.readany())
            except (ConnectionError, web.RequestPayloadError):
                raise broken_body() from None
            self._take(len(pieces[-1]))
        raise too_large(MAX_BODY)
