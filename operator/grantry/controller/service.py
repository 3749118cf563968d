"""Wires the controller together: the lease, kopf's watches, the queues and the sweeps."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import kopf
from aiohttp import web

from grantry.api.resource import Resource
from grantry.api.settings import Settings
from grantry.controller import (
    affairs,
    calls,
    cities,
    conferences,
    doors,
    grants,
    labs,
    library,
    memory,
    pods,
    proposals,
    runs,
    sweeps,
    tasks,
    triggers,
)
from grantry.controller.deliberator import Deliberator
from grantry.controller.metrics.scraping import Scraper
from grantry.controller.queue import Key, Queue, RetryError
from grantry.controller.reporting import Blocked, NotYet, report
from grantry.controller.world import World
from grantry.kube.cache import Table
from grantry.kube.client import ApiError, Kube
from grantry.kube.lease import Lease
from grantry.lifecycle.conditions import Readiness
from grantry.protocol.doors import GATEWAY_PORT, HEALTH_PORT
from grantry.store.database import UNAVAILABLE, connect
from grantry.store.schema import migrate

_WORKERS = 16
_POLL_SECONDS, _ADDRESS_SECONDS, _AUDIT_SECONDS = 2, 10, 60
_RECONCILERS: dict[str, Callable[[World, Key], Awaitable[None]]] = {
    "cities": cities.reconcile,
    "labs": labs.reconcile,
    "researchtasks": tasks.reconcile,
    "calls": calls.reconcile,
    "proposals": proposals.reconcile,
    "grants": grants.reconcile,
    "researchruns": runs.reconcile,
    "pods": pods.reconcile,
    affairs.MEMORY: memory.reconcile,
    affairs.CONFERENCES: conferences.reconcile,
}


async def _say(world: World, key: Key, readiness: Readiness) -> None:
    table = world.cache.tables.get(key.kind)  # some keys name work, and no object
    resource = table.get(key.namespace, key.name) if table is not None else None
    if isinstance(resource, Resource) and (resource.deleting or not resource.finished):
        await report(world, resource, resource.status, readiness)


async def _reconcile(world: World, key: Key) -> None:
    """Whatever keeps a reconcile from finishing is shown on the object."""
    try:
        if not world.migrated:
            raise ConnectionError("the schema is not known to be current")
        await _RECONCILERS[key.kind](world, key)
    except NotYet:
        world.queue.add_after(key, 0.25)
    except Blocked as blocked:
        world.queue.add_after(key, blocked.retry)
        await _say(world, key, blocked.readiness)
    except ApiError as error:
        if error.status in (400, 403, 413, 422):
            await _say(world, key, Readiness("Reconciling", "Refused", str(error)))
        raise RetryError(error) from error
    except UNAVAILABLE as error:
        await _say(world, key, Readiness("Reconciling", "LedgerUnavailable", "Waits for PostgreSQL."))
        raise RetryError(f"PostgreSQL is unavailable: {error!r}") from error
    except Exception as error:
        await _say(
            world, key, Readiness("Stalled", "InternalError", f"{error!r}; the controller's log has more.")
        )
        raise


def _listener(table: Table[Any]) -> Callable[..., Awaitable[None]]:
    async def hear(event: kopf.RawEvent, **_: Any) -> None:
        table.hear(event["type"], dict(event["object"]))

    return hear


class _NoDiffs(kopf.AnnotationsDiffBaseStorage):
    """kopf would copy each object several times at every event, for handlers that there are none of."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}


async def _watch(world: World) -> None:
    """kopf only logs in and watches: its handlers, indexes and finalizers cost writes for every object."""
    registry, settings = kopf.OperatorRegistry(), kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.persistence.diffbase_storage = _NoDiffs()
    settings.scanning.disabled = True
    settings.queueing.idle_timeout = 0.1  # each object's worker keeps its last event, decoded, for so long
    settings.watching.chunk_size = 500
    settings.watching.server_timeout = 600
    login = (
        kopf.login_with_service_account
        if "KUBERNETES_SERVICE_HOST" in os.environ
        else kopf.login_with_kubeconfig
    )
    kopf.on.login(registry=registry)(login)
    for plural, table in world.cache.tables.items():
        if table.labels:
            settings.watching.label_selectors[table.kind.api_version, plural] = table.labels
        kopf.on.event(table.kind.api_version, plural, id=plural, registry=registry)(_listener(table))
    identity: Any = os.environ["POD_NAME"]  # left to itself, kopf needs the user to be in /etc/passwd
    await kopf.operator(
        registry=registry, settings=settings, identity=identity, clusterwide=True, standalone=True
    )


async def _migrate(world: World) -> None:
    if not world.migrated:
        await migrate(world.db)
        world.migrated = True


async def _work(world: World) -> None:
    with suppress(*UNAVAILABLE):  # objects then say that they wait for PostgreSQL
        await _migrate(world)
    watch = sweeps.LedgerWatch(world)
    await asyncio.gather(
        world.queue.serve(partial(_reconcile, world), _WORKERS),
        sweeps.every(1, partial(_migrate, world)),
        sweeps.every(1, partial(library.follow_changes, world)),
        sweeps.every(_POLL_SECONDS, watch.poll),
        sweeps.every(_ADDRESS_SECONDS, partial(doors.replace_stranded_pods, world)),
        sweeps.every(_AUDIT_SECONDS, watch.audit),
    )


async def _serve_health(world: World, scraper: Scraper) -> None:
    async def health(_: web.Request) -> web.Response:
        deaf = [plural for plural, table in world.cache.tables.items() if table.deaf]
        return web.Response(status=500, text=f"silent watches: {deaf}") if deaf else web.Response(text="ok")

    app = web.Application()
    app.add_routes([web.get("/healthz", health), web.get("/metrics", scraper.answer)])
    await (runner := web.AppRunner(app, access_log=None)).setup()
    await web.TCPSite(runner, port=HEALTH_PORT).start()


async def serve(settings: Settings, kube: Kube) -> None:
    """Until a signal, the loss of the lease, or the death of a watch."""
    installation, queue, brakes = settings.installation, Queue(), Queue()
    db = await connect(size=_WORKERS + 4)
    gateway = f"http://{installation.gateway_service}.{installation.namespace}.svc:{GATEWAY_PORT}"
    world = World(settings, kube, db, queue, Deliberator(gateway, db, queue))
    await _serve_health(world, scraper := Scraper(world))
    async with Lease(
        kube, installation.namespace, f"{installation.release}-controller", os.environ["POD_NAME"]
    ).held():
        await sweeps.relist(world)  # no reconcile may take an object that is not yet known for a missing one
        settled = triggers.connect(world, brakes)
        async with asyncio.TaskGroup() as group:
            workers = [
                group.create_task(_work(world)),
                group.create_task(sweeps.revisit(world, settled, _AUDIT_SECONDS)),
                group.create_task(scraper.keep_up()),
                group.create_task(brakes.serve(partial(pods.brake, world), _WORKERS)),
            ]
            await _watch(world)
            for worker in workers:
                worker.cancel()
