"""Makes and reuses the connections to one server."""

import asyncio
import functools
import socket
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from yarl import URL

from grantry.http.connection import Connection

CONNECT_SECONDS = 10
# Less than the 5 s after which llama.cpp and vLLM hang up: a request lost that way is charged in full.
IDLE_SECONDS = 3
_ADDRESS_SECONDS = 2

_tls = functools.cache(ssl.create_default_context)


class NotSentError(Exception):
    """No byte of the request left this process."""


class Upstream:
    """The connections to one base URL."""

    def __init__(self, base: URL) -> None:
        self._base = base
        query = f"?{base.raw_query_string}" if base.raw_query_string else ""
        self._before_path = f"{base.raw_path.rstrip('/')}/"
        self._after_path = f"{query} HTTP/1.1\r\nHost: {base.host_port_subcomponent}\r\n"
        self._open: set[Connection] = set()
        self._idle: list[Connection] = []
        self._looking_up, self._addresses, self._addresses_expire = asyncio.Lock(), list[str](), 0.0

    async def send(
        self, method: str, path: str, headers: Mapping[str, str], body: Sequence[bytes]
    ) -> Connection:
        """The caller vouches that the path and the headers are printable ASCII."""
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
        start = f"{method} {self._before_path}{path}{self._after_path}"
        head = f"{start}{lines}Content-Length: {sum(map(len, body))}\r\n\r\n"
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
