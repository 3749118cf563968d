"""Bounds the memory that one run can take from a replica: so many connections, each holding so much.

mitmproxy has no such limits. It slows a sender only for a full write buffer, and keeps all else that
arrives: a head with no end, a body that waits for its server, requests sent ahead of their turn.
"""

import asyncio
import contextlib
from collections import Counter
from typing import cast

from mitmproxy.proxy.layers.http import HttpLayer
from mitmproxy.proxy.layers.http._http1 import Http1Server
from mitmproxy.proxy.server import ConnectionHandler, ConnectionIO

MAX_CONNECTIONS = 256
MAX_DECISIONS = 4  # under way for one holder: each takes a connection to PostgreSQL, or a thread for DNS
READ_AHEAD = 64 * 2**10
MAX_REFUSED_BODY = READ_AHEAD // 2  # mitmproxy gathers it before it answers
_MAX_LEFTOVERS = 4
_PATIENCE_SECONDS = 60

type Holder = bytes | str  # a token's digest or, until one is shown, the pod's address


class MeteredReader:
    """Stands in for a socket's reader, and reads at most READ_AHEAD beyond what has been passed on."""

    def __init__(self, transport: ConnectionIO) -> None:
        assert isinstance(transport.reader, asyncio.StreamReader)
        assert isinstance(transport.writer, asyncio.StreamWriter)
        self._reader, self.writer = transport.reader, transport.writer
        transport.reader = cast(asyncio.StreamReader, self)  # mitmproxy calls only `read`
        self._room, self._freed = READ_AHEAD, asyncio.Event()
        self.metered = True
        self.awaits_server = False  # if so, what is held may be a body with nowhere to go yet

    def passed(self, chunk: bytes = b"") -> bytes:
        self._room = READ_AHEAD
        self._freed.set()
        return chunk

    async def read(self, size: int) -> bytes:
        if self._room <= 0:
            await self._wait_for_room()
        data = await self._reader.read(min(size, self._room))
        if self.metered:
            self._room -= len(data)
        return data

    async def _wait_for_room(self) -> None:
        self._freed.clear()
        for _ in range(_PATIENCE_SECONDS):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._freed.wait(), 1)
            if self._room > 0:
                return
            if not self.awaits_server:
                break
        self.writer.transport.abort()
        raise ConnectionAbortedError("more was sent than can be passed on")


class ConnectionLimits:
    """What one client connection holds, its connections to servers included."""

    def __init__(self, handler: ConnectionHandler, counts: Counter[Holder]) -> None:
        self.handler, self._counts = handler, counts
        self.holder: Holder | None = None
        self.client = MeteredReader(handler.transports[handler.client])
        self.servers: list[MeteredReader] = []
        self.http: HttpLayer | None = None
        self.refused_tunnels = 0
        self.deciding = asyncio.Lock()

    def count_against(self, holder: Holder) -> bool:
        """False if the holder has all the connections that it may."""
        if holder != self.holder:
            if self._counts[holder] >= MAX_CONNECTIONS:
                return False
            self._uncount()
            self.holder = holder
            self._counts[holder] += 1
        return True

    def passed_to_client(self, chunk: bytes = b"") -> bytes:
        for server in self.servers:
            server.passed()
        return chunk

    def stop_metering(self) -> None:
        """For an open tunnel, which holds nothing back."""
        for reader in (self.client, *self.servers):
            reader.metered = False
            reader.passed()

    def is_cluttered(self) -> bool:
        """mitmproxy keeps each server's connection and each refused tunnel until the client's closes."""
        return len(self.servers) + self.refused_tunnels >= _MAX_LEFTOVERS

    def is_far_ahead(self) -> bool:
        """Each request that is served makes room, which the client could fill with ever more of them."""
        assert self.http
        return len(cast(Http1Server, self.http.connections[self.handler.client]).buf) > READ_AHEAD

    async def close(self) -> None:
        """It counts until nothing is left of it: no unsent bytes, and no question to PostgreSQL or DNS."""
        writers = [reader.writer for reader in (self.client, *self.servers)]
        for writer in writers:
            writer.close()
        flushed = asyncio.gather(*(writer.wait_closed() for writer in writers), return_exceptions=True)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(flushed, _PATIENCE_SECONDS)
        for writer in writers:
            if writer.transport.get_write_buffer_size():
                writer.transport.abort()
        async with self.deciding:
            self._uncount()

    def _uncount(self) -> None:
        if self.holder is not None:
            self._counts[self.holder] -= 1
            if not self._counts[self.holder]:
                del self._counts[self.holder]
