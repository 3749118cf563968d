"""Periodic passes, for what no watch reports."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.controller import city_errands
from grantry.controller.queue import Key
from grantry.controller.waiting import Blocked
from grantry.controller.world import World, key_of
from grantry.kube.client import PODS
from grantry.kube.wire import ApiError
from grantry.store import cities, holds
from grantry.store.database import UNAVAILABLE

log = logging.getLogger(__name__)

_SETTLED_A_MINUTE = 100
_PLURALS = {"city": City.plural, "call": Call.plural, "grant": Grant.plural, "run": ResearchRun.plural}


async def every(seconds: float, action: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await action()
        except (ApiError, Blocked, *UNAVAILABLE) as error:
            log.debug("A sweep was put off: %r", error)


async def relist(world: World) -> None:
    for table in world.cache.tables.values():
        if await table.needs_relisting(world.kube):
            await table.relist(world.kube)


async def revisit(world: World, settled: list[Key]) -> None:
    """Once after a start, newest first: a crash may have left a status behind.

    The newest hundred go at once. The rest go one by one, which needs only one of the database's connections.
    """
    for number, key in enumerate(reversed(settled)):
        if number >= _SETTLED_A_MINUTE:
            await asyncio.sleep(60 / _SETTLED_A_MINUTE)
        world.queue.add(key)


class LedgerWatch:
    """The gateway spends without the controller. This notices, so that statuses follow."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._spent: dict[Key, int] = {}

    async def poll(self) -> None:
        await holds.expire_holds(self._world.db)
        live = await cities.live_accounts(self._world.db)
        spent = {
            Key(_PLURALS[kind], namespace, name): amount for (kind, namespace, name), amount in live.items()
        }
        for key, _ in spent.items() ^ self._spent.items():
            self._world.queue.add(key)
        self._spent = spent

    async def audit(self) -> None:
        """Looks again at every open account, unfinished object and pod, whether or not it has changed."""
        world, cache = self._world, self._world.cache
        await relist(world)
        self._spent = {}
        for table in (cache.cities, cache.tasks, cache.calls, cache.grants, cache.runs):
            for resource in table:
                if not resource.finished:
                    world.queue.add(key_of(resource))
        for city in cache.cities:
            for key in city_errands.keys(city.namespace, city.name):
                world.queue.add(key)
        for pod in cache.pods:
            world.queue.add(Key(PODS.plural, pod.namespace, pod.name))
