"""Lets questions that are asked together share what they read."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any


class Once:
    """The first to ask for a key fetches it, and the rest wait. If that fails, the next one tries."""

    def __init__(self) -> None:
        self._found: dict[object, Any] = {}
        self._locks: dict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def __call__[T](self, key: object, fetch: Callable[[], Awaitable[T]]) -> T:
        async with self._locks[key]:
            if key not in self._found:
                self._found[key] = await fetch()
        found: T = self._found[key]
        return found
