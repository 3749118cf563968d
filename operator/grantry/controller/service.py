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
from grantry.controller.queue import Key, Queue
from grantry.controller.world import World
from grantry.kube.client import Kube
from grantry.kube.lease import Lease
from grantry.protocol.doors import GATEWAY_PORT, HEALTH_PORT
from grantry.store import readings
from grantry.store.database import UNAVAILABLE, connect
from grantry.store.schema import migrate

_WORKERS = 16  # for each lane of a queue


async def _try_to_migrate(world: World) -> None:
    with suppress(*UNAVAILABLE):
        await migrate(world.db)
        world.migrated = True


async def _follow_ledger(world: World, watch: sweeps.LedgerWatch, scraper: Scraper) -> None:
    while not world.migrated:
        await asyncio.sleep(1)
        await _try_to_migrate(world)
    await asyncio.gather(
        sweeps.every(1, partial(library.follow_changes, world)),
        sweeps.every(2, watch.poll),
        sweeps.every(10, partial(readings.advance_tallies, world.db)),
        sweeps.every(10, scraper.audit),
    )


async def _work(world: World, settled: list[Key], scraper: Scraper) -> None:
    await _try_to_migrate(world)  # if it fails, objects say that they wait for PostgreSQL
    watch = sweeps.LedgerWatch(world)
    await asyncio.gather(
        world.queue.serve(partial(reconcilers.reconcile, world), _WORKERS),
        _follow_ledger(world, watch, scraper),
        sweeps.revisit(world, settled),
        sweeps.every(10, partial(doors.replace_stranded_pods, world)),
        sweeps.every(60, watch.audit),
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
                group.create_task(_work(world, settled, scraper)),
                group.create_task(brakes.serve(partial(pods.brake, world), _WORKERS)),
            ]
            await watching.watch(world.cache.tables.values(), identity)
            for worker in workers:
                worker.cancel()
