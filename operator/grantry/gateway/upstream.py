"""A small HTTP/1.1 client for providers, on llhttp. A general one costs as much as the rest of a call."""

import asyncio
import functools
import socket
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Self, cast

import httptools
from yarl import URL

from grantry.store.holds import LONGEST_CALL

CONNECT_SECONDS = 10
# Less than the 5 s after which llama.cpp and vLLM hang up: a request lost that way is charged in full.
_ADDRESS_SECONDS = 2
IDLE_SECONDS = 3
_BUFFER_BYTES = 2**17

_tls = functools.cache(ssl.create_default_context)


class NotSentError(Exception):
    """No byte of the request left this process."""


class BrokenOffError(Exception):
    """The provider may have the request, and its answer did not arrive whole."""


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


class Upstream:
    """The connections to one base URL."""

    def __init__(self, base: URL) -> None:
        self._base = base
        query = f"?{base.raw_query_string}" if base.raw_query_string else ""
        self._before_path = f"POST {base.raw_path.rstrip('/')}/"
        self._after_path = f"{query} HTTP/1.1\r\nHost: {base.host_port_subcomponent}\r\n"
        self._open: set[Connection] = set()
        self._idle: list[Connection] = []
        self._looking_up, self._addresses, self._addresses_expire = asyncio.Lock(), list[str](), 0.0

    async def post(self, path: str, headers: Mapping[str, str], body: Sequence[bytes]) -> Connection:
        """The caller vouches that the headers are printable ASCII."""
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
        head = (
            f"{self._before_path}{path}{self._after_path}{lines}Content-Length: {sum(map(len, body))}\r\n\r\n"
        )
        connection = self._reuse() or await self._connect()
        connection.send([head.encode(), *body])
        return connection

    def _reuse(self) -> Connection | None:
        while self._idle:
            connection = self._idle.pop()
            if connection.usable(time.monotonic()):
                return connection
        return None

    def _release(self, connection: Connection) -> None:
        connection.expires = time.monotonic() + IDLE_SECONDS
        self._idle.append(connection)

    async def _look_up(self) -> list[str]:
        """A burst of new connections shares one lookup, which in a pod is several DNS queries."""
        async with self._looking_up:
            if time.monotonic() > self._addresses_expire:
                loop = asyncio.get_running_loop()
                found = await loop.getaddrinfo(self._base.raw_host, None, type=socket.SOCK_STREAM)
                self._addresses = [str(each[4][0]) for each in found]
                self._addresses_expire = time.monotonic() + _ADDRESS_SECONDS
        return self._addresses

    async def _connect_to(self, address: str) -> Connection:
        base = self._base
        tls, name = (_tls(), base.raw_host) if base.scheme == "https" else (None, None)
        _, connection = await asyncio.get_running_loop().create_connection(
            lambda: Connection(self._release), address, base.port or 0, ssl=tls, server_hostname=name
        )
        return connection

    async def _connect_to_any(self) -> Connection:
        *first, last = await self._look_up()
        for address in first:
            with suppress(OSError):
                return await self._connect_to(address)
        return await self._connect_to(last)

    async def _connect(self) -> Connection:
        base = self._base
        if base.scheme not in ("http", "https") or not base.raw_host or not base.port:
            raise NotSentError("its baseUrl is not an http or https URL")
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                connection = await self._connect_to_any()
        except OSError as error:
            raise NotSentError(str(error) or "connecting timed out") from None
        if connection.transport.is_closing():
            raise NotSentError("it hung up at once")
        self._open.add(connection)
        return connection

    async def keep(self) -> None:
        """Closes the connections that are idle, or busy, for too long; and all of them when cancelled."""
        try:
            while True:
                await asyncio.sleep(1)
                now = time.monotonic()
                for connection in [each for each in self._open if not each.usable(now)]:
                    connection.transport.abort()
                    self._open.remove(connection)
                self._idle = [each for each in self._idle if each in self._open]
        finally:
            for connection in self._open:
                connection.transport.abort()
