"""Finds the policy that a token is under."""

import asyncio
from collections import OrderedDict

from grantry.network.policy import Policy
from grantry.store import sandbox_rules
from grantry.store.database import Pool

_GRANTS_KEPT = 256


class Policies:
    """The token is looked up every time, so it stops working when its run ends. Only rules are cached."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._cache: OrderedDict[tuple[int, str], Policy] = OrderedDict()
        self._loading = asyncio.Lock()  # a burst of first requests compiles the rules once

    async def of(self, digest: bytes) -> Policy | None:
        version = await sandbox_rules.version(self._pool, digest)
        if version is None:
            return None
        if version not in self._cache:
            async with self._loading:
                if version not in self._cache:
                    rules = await sandbox_rules.read(self._pool, digest)
                    if rules is None:
                        return None
                    self._cache[version] = Policy(*rules)
                    if len(self._cache) > _GRANTS_KEPT:
                        self._cache.popitem(last=False)
        self._cache.move_to_end(version)
        return self._cache[version]
