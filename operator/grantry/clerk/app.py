"""Puts the clerk together. Every route is behind the Pass."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import web

from grantry.api.settings import Settings
from grantry.clerk import (
    bundles,
    cluster,
    dossiers,
    hindsight,
    library,
    memory,
    report,
    scores,
    statements,
    workspaces,
)
from grantry.clerk.access import KUBE, POOL, SETTINGS, admit, keep_sweeping
from grantry.clerk.answers import refusals
from grantry.kube.client import Kube
from grantry.protocol.clerk import MAX_UPLOAD
from grantry.store.database import Pool

_TOPICS = bundles, cluster, dossiers, hindsight, library, memory, report, scores, statements, workspaces
ROUTES = [route for topic in _TOPICS for route in topic.routes]


def create_app(settings: Settings, pool: Pool, kube: Kube) -> web.Application:
    async def sweeping(_: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(keep_sweeping(kube))
        yield
        task.cancel()

    app = web.Application(middlewares=[refusals, admit], client_max_size=MAX_UPLOAD)
    app[SETTINGS], app[POOL], app[KUBE] = settings, pool, kube
    app[bundles.UPLOADING] = asyncio.Semaphore(bundles.UPLOADS_AT_ONCE)
    app.cleanup_ctx.append(sweeping)
    app.add_routes(ROUTES)
    return app
