"""Bounds the memory that one pod's connections take, before any route or token is known.

aiohttp keeps a megabyte of headers for each request, and any number of connections.
"""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from aiohttp import web

from grantry.gateway import metrics

ADDRESS_BYTES = 320 * 2**20  # room for the controller's calls; aiohttp keeps headers twice
CONNECTION_BYTES = 32 * 2**10  # what an open connection counts for
_HEAD_BYTES = 4096  # taken as an answered request's, which is quicker than measuring it


@dataclass
class _Address:
    held: int = 0


class _Connection(web.RequestHandler):
    """Counts what it has received against its address, until that is answered. Past the limit, it closes."""

    def __init__(self, server: web.Server, addresses: WeakValueDictionary[str, _Address]) -> None:
        super().__init__(server, loop=asyncio.get_running_loop(), access_log=None)  # type: ignore[arg-type]
        self._addresses, self._address, self._unanswered = addresses, _Address(), 0

    async def start(self) -> None:
        """Lasts as long as the connection and its handler, which goes on when the client leaves."""
        host = self.peername[0] if self.peername else ""
        self._address = self._addresses.setdefault(host, self._address)
        self._address.held += CONNECTION_BYTES
        try:
            if not self._closed_for_size():
                await super().start()
        finally:
            self._address.held -= CONNECTION_BYTES + self._unanswered
            self._address = _Address()  # for what still arrives as it closes

    def data_received(self, data: bytes) -> None:
        self._unanswered += len(data)
        self._address.held += len(data)
        if not self._closed_for_size():
            super().data_received(data)

    def _closed_for_size(self) -> bool:
        if self._address.held <= ADDRESS_BYTES:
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
        self._unanswered -= answered
        self._address.held -= answered
        return super().finish_response(request, resp, start_time)


async def listen(server: web.Server, host: str | None, port: int) -> asyncio.Server:
    addresses: WeakValueDictionary[str, _Address] = WeakValueDictionary()
    loop = asyncio.get_running_loop()
    return await loop.create_server(lambda: _Connection(server, addresses), host, port, backlog=4096)
