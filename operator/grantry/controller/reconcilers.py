"""Hands each key to its reconciler, and shows on the object whatever keeps that from finishing."""

from collections.abc import Awaitable, Callable

from grantry.api.resource import Resource
from grantry.controller import (
    calls,
    cities,
    city_errands,
    conferences,
    grants,
    labs,
    memory,
    pods,
    proposals,
    runs,
    tasks,
)
from grantry.controller.queue import Key, RetryError
from grantry.controller.reporting import report
from grantry.controller.waiting import Blocked, NotYet
from grantry.controller.world import World
from grantry.kube.wire import ApiError
from grantry.lifecycle.conditions import Readiness
from grantry.store.database import UNAVAILABLE

_RECONCILERS: dict[str, Callable[[World, Key], Awaitable[None]]] = {
    "cities": cities.reconcile,
    "labs": labs.reconcile,
    "researchtasks": tasks.reconcile,
    "calls": calls.reconcile,
    "proposals": proposals.reconcile,
    "grants": grants.reconcile,
    "researchruns": runs.reconcile,
    "pods": pods.reconcile,
    city_errands.MEMORY: memory.reconcile,
    city_errands.CONFERENCES: conferences.reconcile,
}
# Money and GPUs wait for these. The others come in thousands, or take long.
URGENT = ("cities", "grants", "researchruns", "pods")


async def _show(world: World, key: Key, readiness: Readiness) -> None:
    table = world.cache.tables.get(key.kind)  # some keys name work, and no object
    resource = table.get(key.namespace, key.name) if table is not None else None
    if isinstance(resource, Resource) and (resource.deleting or not resource.finished):
        await report(world, resource, resource.status, readiness)


async def reconcile(world: World, key: Key) -> None:
    try:
        if not world.migrated:
            raise ConnectionError("the schema is not known to be current")
        await _RECONCILERS[key.kind](world, key)
    except NotYet:
        world.queue.add_after(key, 0.25)
    except Blocked as blocked:
        world.queue.add_after(key, blocked.retry)
        await _show(world, key, blocked.readiness)
    except ApiError as error:
        if error.status in (400, 403, 413, 422):
            await _show(world, key, Readiness("Reconciling", "Refused", str(error)))
        raise RetryError(error) from error
    except UNAVAILABLE as error:
        await _show(world, key, Readiness("Reconciling", "LedgerUnavailable", "Waits for PostgreSQL."))
        raise RetryError(f"PostgreSQL is unavailable: {error!r}") from error
    except Exception as error:
        await _show(
            world, key, Readiness("Stalled", "InternalError", f"{error!r}; the controller's log has more.")
        )
        raise
