"""Periodic passes, for what no watch reports."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.fields import seconds
from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.controller import city_errands
from grantry.controller.queue import Key
from grantry.controller.waiting import Blocked
from grantry.controller.world import World, key_of, now
from grantry.kube.client import PODS
from grantry.kube.wire import ApiError
from grantry.store import cities, holds
from grantry.store.database import UNAVAILABLE

log = logging.getLogger(__name__)

_SETTLED_AT_FIRST, _SETTLED_A_MINUTE = 100, 20
_PLURALS = {"city": City.plural, "call": Call.plural, "grant": Grant.plural, "run": ResearchRun.plural}


async def every(interval: float, action: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(interval)
        try:
            await action()
        except (ApiError, Blocked, *UNAVAILABLE) as error:
            log.debug("A sweep was put off: %r", error)


async def relist(world: World) -> None:
    for table in world.cache.tables.values():
        if await table.needs_relisting(world.kube):
            await table.relist(world.kube)


async def revisit(world: World, settled: list[Key]) -> None:
    """Once after a start, newest first: a crash may have left a status behind, most likely a recent one."""
    count = _SETTLED_AT_FIRST
    while settled:
        for key in settled[-count:]:
            world.queue.add(key)
        del settled[-count:]
        count = _SETTLED_A_MINUTE
        await asyncio.sleep(60)


def expired_grants(world: World) -> list[Key]:
    """Those whose workspaces are due to go. Their own wake-up times do not outlive the controller."""
    cutoff = now() - timedelta(seconds=seconds(world.settings.workspace_retention))
    housed = (
        each for each in world.cache.grants if world.cache.namespaces.get("", each.status.namespace or "")
    )
    return [
        key_of(each)
        for each in housed
        if each.finished and each.ready and each.ready.last_transition_time < cutoff
    ]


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
        for key in expired_grants(world):
            world.queue.add(key)
        for pod in cache.pods:
            world.queue.add(Key(PODS.plural, pod.namespace, pod.name))
