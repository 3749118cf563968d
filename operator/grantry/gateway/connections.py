"""Bounds the memory that connections take, before any route or token is known.

Left alone, aiohttp keeps any number of them, each with 32 requests, and unpacks bodies that nobody has read.
"""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from aiohttp import web

from grantry.gateway import metrics

ADDRESS_BYTES = 320 * 2**20  # room for the controller's calls; aiohttp keeps headers twice
# Once the replica holds this much, only addresses that have little in it may add more.
CROWDED_BYTES, CROWDED_ADDRESS_BYTES = 640 * 2**20, 8 * 2**20
CONNECTION_BYTES = 32 * 2**10  # what an open connection counts for
PIECE_BYTES = 160  # and a line or a packet: each may become an object far larger than itself
_HEAD_BYTES = 4096  # taken as an answered request's, which is quicker than measuring it


@dataclass
class _Tally:
    held: int = 0


class _Connection(web.RequestHandler):
    """Counts what it has received against its address, until that is answered. Past the limit, it closes."""

    def __init__(
        self, server: web.Server, replica: _Tally, addresses: WeakValueDictionary[str, _Tally]
    ) -> None:
        loop = asyncio.get_running_loop()
        super().__init__(server, loop=loop, access_log=None, auto_decompress=False)  # type: ignore[arg-type]
        self._replica, self._addresses, self._address = replica, addresses, _Tally()
        self._unanswered = self._pieces = 0

    async def start(self) -> None:
        """Lasts as long as the connection and its handler, which goes on when the client leaves."""
        host = self.peername[0] if self.peername else ""
        self._address = self._addresses.setdefault(host, self._address)
        self._count(connections=1)
        try:
            if not self._closed_for_size():
                await super().start()
        finally:
            self._count(connections=-1, size=-self._unanswered, pieces=-self._pieces)
            self._replica = self._address = _Tally()  # for what still arrives as it closes

    def _count(self, *, connections: int = 0, size: int = 0, pieces: int = 0) -> None:
        self._unanswered += size
        self._pieces += pieces
        held = connections * CONNECTION_BYTES + size + pieces * PIECE_BYTES
        self._address.held += held
        self._replica.held += held

    def data_received(self, data: bytes) -> None:
        lines = data.count(b"\n", 0, data.rfind(b"\n") + 1)  # counting is slow, and most bodies are one line
        self._count(size=len(data), pieces=lines + 1)
        if not self._closed_for_size():
            super().data_received(data)

    def _closed_for_size(self) -> bool:
        most = CROWDED_ADDRESS_BYTES if self._replica.held > CROWDED_BYTES else ADDRESS_BYTES
        if self._address.held <= most:
            return False
        metrics.REFUSALS.labels("connection_closed").inc()
        self.force_close()
        return True

    def finish_response(
        self, request: web.BaseRequest, resp: web.StreamResponse, start_time: float | None
    ) -> Coroutine[Any, Any, tuple[web.StreamResponse, bool]]:
        if not request.content.is_eof():
            resp.force_close()  # the rest of the body may never come, and then aiohttp closes unannounced
        body = request.content.total_raw_bytes if request.body_exists else 0
        answered = min(self._unanswered, _HEAD_BYTES + body)
        more_are_queued = bool(self._messages)
        self._count(size=-answered, pieces=0 if more_are_queued else -self._pieces)
        return super().finish_response(request, resp, start_time)


async def listen(server: web.Server, host: str | None, port: int) -> asyncio.Server:
    connection = partial(_Connection, server, _Tally(), WeakValueDictionary())
    return await asyncio.get_running_loop().create_server(connection, host, port, backlog=4096)
