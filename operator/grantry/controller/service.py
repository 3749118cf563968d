"""Wires the controller together: the lease, kopf's watches, the queues and the sweeps."""

import asyncio
import gc
import os
from contextlib import suppress
from functools import partial

from aiohttp import web

from grantry.api.settings import Settings
from grantry.controller import doors, library, pods, reconcilers, sweeps, triggers, watching
from grantry.controller.deliberator import READING_AT_ONCE, Deliberator
from grantry.controller.metrics.scraping import Scraper
from grantry.controller.queue import Queue
from grantry.controller.world import World
from grantry.kube.client import Kube
from grantry.kube.lease import Lease
from grantry.protocol.doors import GATEWAY_PORT, HEALTH_PORT
from grantry.store.database import UNAVAILABLE, connect
from grantry.store.schema import migrate

_WORKERS = 16  # for each lane of a queue
_POLL_SECONDS, _ADDRESS_SECONDS, _AUDIT_SECONDS = 2, 10, 60


async def _migrate(world: World) -> None:
    if not world.migrated:
        await migrate(world.db)
        world.migrated = True


async def _work(world: World) -> None:
    with suppress(*UNAVAILABLE):  # objects then say that they wait for PostgreSQL
        await _migrate(world)
    watch = sweeps.LedgerWatch(world)
    await asyncio.gather(
        world.queue.serve(partial(reconcilers.reconcile, world), _WORKERS),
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
    installation, identity = settings.installation, os.environ["POD_NAME"]
    queue, brakes = Queue(reconcilers.URGENT), Queue()
    db = await connect(size=2 * _WORKERS + READING_AT_ONCE)
    gateway = f"http://{installation.gateway_service}.{installation.namespace}.svc:{GATEWAY_PORT}"
    world = World(settings, kube, db, queue, Deliberator(gateway, db, queue))
    await _serve_health(world, scraper := Scraper(world))
    async with Lease(kube, installation.namespace, f"{installation.release}-controller", identity).held():
        await sweeps.relist(world)  # no reconcile may take an object that is not yet known for a missing one
        gc.freeze()  # or each full collection stops everything to walk the whole history
        settled = triggers.connect(world, brakes)
        async with asyncio.TaskGroup() as group:
            workers = [
                group.create_task(_work(world)),
                group.create_task(sweeps.revisit(world, settled)),
                group.create_task(scraper.keep_up()),
                group.create_task(brakes.serve(partial(pods.brake, world), _WORKERS)),
            ]
            await watching.watch(world.cache.tables.values(), identity)
            for worker in workers:
                worker.cancel()
