"""Puts the gateway's routes together."""

from aiohttp import web

from grantry.api.settings import Settings
from grantry.gateway.auth import POOL, SETTINGS
from grantry.gateway.errors import refusals
from grantry.store.database import Pool

MAX_BODY = 32 * 2**20

ROUTES: list[web.RouteTableDef] = []


async def _alive(_: web.Request) -> web.Response:
    return web.Response(text="ok")


def create_app(settings: Settings, pool: Pool) -> web.Application:
    app = web.Application(middlewares=[refusals], client_max_size=MAX_BODY)
    app[SETTINGS], app[POOL] = settings, pool
    app.router.add_get("/healthz", _alive)
    for routes in ROUTES:
        app.add_routes(routes)
    return app
