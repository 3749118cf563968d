"""Puts the gateway's routes together, with the tasks that run beside them."""

import asyncio
import logging
from collections.abc import AsyncIterator
from pathlib import Path

from aiohttp import web

from grantry.api.settings import Settings
from grantry.gateway import checks, library, metrics, runs
from grantry.gateway.admission import ADMISSION, Admission
from grantry.gateway.app_keys import POOL, SEARCH_KEYS, SETTINGS
from grantry.gateway.books import Books
from grantry.gateway.errors import RefusalError, refusals
from grantry.gateway.models import PAID_PATHS, Models
from grantry.gateway.providers import Provider
from grantry.gateway.search.routes import routes as search_routes
from grantry.gateway.throttle import throttling
from grantry.gateway.tracing import TRACER, Tracer
from grantry.gateway.transcribing import Transcriber
from grantry.gateway.turns import Turns
from grantry.store.database import Pool

log = logging.getLogger(__name__)

DRAIN_SECONDS = 300.0
KEY_FOLDER, SEARCH_KEY_FOLDER = Path("/etc/grantry/keys"), Path("/etc/grantry/search-keys")


async def alive(_: web.Request) -> web.Response:
    return web.Response(text="ok")


def create_app(
    settings: Settings,
    pool: Pool,
    *,
    ledger_pool: Pool | None = None,
    keys: Path = KEY_FOLDER,
    search_keys: Path = SEARCH_KEY_FOLDER,
    drain_seconds: float = DRAIN_SECONDS,
) -> web.Application:
    """With a `ledger_pool` of their own, holds and heartbeats never queue behind other routes' queries."""
    ledger_pool = ledger_pool or pool
    transcriber = Transcriber()
    books = Books(ledger_pool, on_outage=transcriber.forget)  # the database may come back from a backup
    admission = Admission(books)
    metrics.OPEN_HOLDS.set_function(lambda: books.open_holds)
    turns = {
        name: Turns(ledger_pool, books.replica, name, model.max_concurrent)
        for name, model in settings.models.items()
        if model.max_concurrent
    }
    providers = {
        name: Provider(name, model, keys, turns.get(name)) for name, model in settings.models.items()
    }
    for provider in providers.values():
        try:
            provider.refresh()
        except RefusalError as refusal:
            log.warning("%s", refusal)
    tracer = Tracer() if settings.tracing.endpoint else None
    models = Models(providers, admission, transcriber, tracer)

    async def running(_: web.Application) -> AsyncIterator[None]:
        loops = [books.commit_batches(), books.report_alive()]
        loops += [each.keep_sharing() for each in turns.values()]
        loops += [provider.upstream.keep() for provider in providers.values()]
        tasks = list(map(asyncio.create_task, loops))
        yield
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        for each in turns.values():
            await each.share()  # gives back the last turns

    app = web.Application(middlewares=[throttling(PAID_PATHS), refusals])
    app[SETTINGS], app[POOL], app[ADMISSION], app[SEARCH_KEYS] = settings, pool, admission, search_keys
    if tracer:
        from grantry.gateway.collector import exporting  # brings in OpenTelemetry and protobuf

        app[TRACER] = tracer
        app.cleanup_ctx.append(exporting)
    app.cleanup_ctx.append(running)
    app.on_shutdown.append(lambda _: admission.drain(drain_seconds))
    app.router.add_get("/healthz", alive)
    for routes in (models.routes(), runs.routes, checks.routes, library.routes, search_routes):
        app.add_routes(routes)
    return app
