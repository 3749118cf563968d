"""Keeps one token from filling a replica's memory, or taking all its connections to PostgreSQL."""

import asyncio
from collections.abc import Callable
from weakref import WeakValueDictionary

from aiohttp import web
from aiohttp.typedefs import Handler

from grantry.gateway.auth import presented_digest
from grantry.gateway.errors import not_sent
from grantry.gateway.relay import STALL_SECONDS


def lanes(count: int) -> Callable[[Handler], Handler]:
    """The routes that this decorates serve `count` of a token's requests at a time, and the rest wait.

    A request keeps its lane until the client has taken the answer, which is in our memory until then.
    """
    by_token: WeakValueDictionary[bytes, asyncio.Semaphore] = WeakValueDictionary()

    def decorate(handler: Handler) -> Handler:
        async def in_a_lane(request: web.Request) -> web.StreamResponse:
            async with by_token.setdefault(presented_digest(request), asyncio.Semaphore(count)):
                if (transport := request.transport) is None:
                    raise not_sent()
                response = await handler(request)
                try:
                    async with asyncio.timeout(STALL_SECONDS):
                        await response.prepare(request)
                        await response.write_eof()
                except (ConnectionError, TimeoutError):
                    transport.abort()
                if isinstance(response, web.Response):
                    response.body = None  # an idle connection keeps its last response
                return response

        return in_a_lane

    return decorate
