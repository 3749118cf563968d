"""One connection, whose answers llhttp parses."""

import asyncio
import socket
import time
from collections.abc import Callable, Sequence
from typing import Self, cast

import httptools

from grantry.protocol.doors import LONGEST_CALL

_BUFFER_BYTES = 2**17


class BrokenOffError(Exception):
    """The server may have the request, and its answer did not arrive whole."""


class Connection(asyncio.Protocol):
    """Carries one exchange at a time. Leaving its `with` block frees it for the next."""

    transport: asyncio.Transport

    def __init__(self, release: Callable[["Connection"], None]) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}  # names in lower case
        self.expires = 0.0
        self.ended = True
        self._release = release
        self._parser = httptools.HttpResponseParser(self)
        self._reusable = self._lost = False
        self._pieces: list[bytes] = []
        self._buffered = 0
        self._waiter: asyncio.Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.ended and self._reusable and not self._pieces:
            self._release(self)
        else:
            self.transport.abort()

    def usable(self, now: float) -> bool:
        return now < self.expires and not (self._lost or self.transport.is_closing())

    def send(self, pieces: Sequence[bytes]) -> None:
        self.status, self.ended, self._reusable = 0, False, False
        self.expires = time.monotonic() + LONGEST_CALL.total_seconds()
        self.transport.writelines(pieces)

    async def started(self) -> None:
        """Waits for the status and the headers."""
        while not self.status:
            await self._more()

    async def read(self) -> bytes:
        """What has come of the body since the last read, or nothing at its end."""
        while not (self._pieces or self.ended):
            await self._more()
        data = b"".join(self._pieces)
        self._pieces.clear()
        if self._buffered > _BUFFER_BYTES and not self.transport.is_closing():
            self.transport.resume_reading()
        self._buffered = 0
        return data

    async def read_all(self) -> bytes:
        pieces = [await self.read()]
        while self._pieces or not self.ended:
            pieces.append(await self.read())
        return b"".join(pieces)

    async def _more(self) -> None:
        if self._lost:
            raise BrokenOffError
        self._waiter = asyncio.get_running_loop().create_future()
        await self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    # Called by the event loop.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        # A model may think in silence for minutes. Probes tell that from a dead peer, and keep NATs open.
        connection = transport.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL):
            connection.setsockopt(socket.IPPROTO_TCP, option, 15)

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.transport.abort()
        if self._buffered > _BUFFER_BYTES and not self.transport.is_closing():
            self.transport.pause_reading()
        self._wake()

    def eof_received(self) -> None:
        self._lost = True
        if self.status and not self.headers.keys() & {"content-length", "transfer-encoding"}:
            self.ended = True  # such a body lasts until the server hangs up
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost = True
        self._wake()

    # Called by the parser.

    def on_message_begin(self) -> None:
        if self.ended:
            raise BrokenOffError("an answer to nothing")
        self.headers = {}

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.decode("latin-1").lower()] = value.decode("latin-1")

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:  # others are only a preamble
            self.status = status

    def on_body(self, body: bytes) -> None:
        self._pieces.append(body)
        self._buffered += len(body)

    def on_message_complete(self) -> None:
        if self.status:
            self.ended, self._reusable = True, self._parser.should_keep_alive()
