"""Keeps a sandbox from taking a replica's time with requests that cost it no money.

Grantry's own containers are trusted, and never slowed.
"""

import asyncio
import time
from collections.abc import Collection
from weakref import WeakValueDictionary

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from grantry.gateway.auth import CALLER

SHARE = 0.1  # of the replica's time
BURST_SECONDS = 1.0  # of work, which a client that has been quiet gets at once
REQUEST_SECONDS = 0.001  # what a free request counts for
_REMEMBERED_CLIENTS = 20_000

type Client = int | str | None  # a purse or, for want of a valid token, an address


class Throttle:
    """A token bucket of the replica's time, for each client."""

    def __init__(self) -> None:
        self._due: dict[Client, float] = {}
        self._queues: WeakValueDictionary[Client, asyncio.Lock] = WeakValueDictionary()

    def charge(self, client: Client, seconds: float) -> None:
        if len(self._due) >= _REMEMBERED_CLIENTS:
            self._due.clear()
        full = time.monotonic() - BURST_SECONDS / SHARE
        self._due[client] = max(self._due.get(client, full), full) + seconds / SHARE

    def is_overdrawn(self, client: Client) -> bool:
        return client in self._due and self._due[client] > time.monotonic()

    async def wait(self, client: Client, request: web.Request) -> None:
        """Until it is this request's turn, or its client has left."""
        async with self._queues.setdefault(client, asyncio.Lock()):
            while request.transport and self.is_overdrawn(client):  # noqa: ASYNC110
                await asyncio.sleep(self._due[client] - time.monotonic())


def throttling(paid_paths: Collection[str]) -> Middleware:
    """Only its answer shows that a request was free, so it is the answer that waits."""
    throttle = Throttle()

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        response = await handler(request)
        if response.status < 400 and request.path in paid_paths:
            return response
        who = request.get(CALLER)
        if who is None or who.scope == "sandbox":
            client = who.purse_id if who else request.remote
            await throttle.wait(client, request)
            if request.transport:
                throttle.charge(client, REQUEST_SECONDS)
        return response

    return middleware
