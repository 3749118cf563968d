"""Puts the clerk together. Each module of this package that has `routes` is served, behind the Pass."""

import asyncio
import pkgutil
from collections.abc import AsyncIterator
from importlib import import_module

from aiohttp import web

from grantry import clerk
from grantry.api.settings import Settings
from grantry.clerk.access import KUBE, POOL, SETTINGS, admit, keep_sweeping
from grantry.clerk.answers import refusals
from grantry.clerk.bundles import UPLOADING, UPLOADS_AT_ONCE
from grantry.kube.client import Kube
from grantry.protocol.clerk import MAX_UPLOAD
from grantry.store.database import Pool


def all_routes() -> list[web.AbstractRouteDef]:
    names = [each.name for each in pkgutil.iter_modules(clerk.__path__) if each.name != "__main__"]
    return [
        route for name in names for route in getattr(import_module(f".{name}", __package__), "routes", [])
    ]


def create_app(settings: Settings, pool: Pool, kube: Kube) -> web.Application:
    async def sweeping(_: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(keep_sweeping(kube))
        yield
        task.cancel()

    app = web.Application(middlewares=[refusals, admit], client_max_size=MAX_UPLOAD)
    app[SETTINGS], app[POOL], app[KUBE] = settings, pool, kube
    app[UPLOADING] = asyncio.Semaphore(UPLOADS_AT_ONCE)
    app.cleanup_ctx.append(sweeping)
    app.add_routes(all_routes())
    return app
