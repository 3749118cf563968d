"""Serves the clerk and its health port until SIGTERM."""

import asyncio
import logging
import signal
from contextlib import AsyncExitStack

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from grantry.clerk.app import create_app
from grantry.configuration import load_settings
from grantry.kube import client
from grantry.protocol.clerk import CLERK_PORT
from grantry.protocol.doors import HEALTH_PORT
from grantry.store import database


async def _alive(_: web.Request) -> web.Response:
    return web.Response(text="ok")


async def serve() -> None:
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    health = web.Application()
    health.add_routes([web.get("/healthz", _alive), web.get("/metrics", make_aiohttp_handler())])
    async with AsyncExitStack() as stack:
        kube = await stack.enter_async_context(client.connect())
        pool = await database.connect(size=4)
        stack.callback(pool.terminate)
        for port, app in {CLERK_PORT: create_app(load_settings(), pool, kube), HEALTH_PORT: health}.items():
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=10, handler_cancellation=True)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, port=port).start()
        logging.info("serving on port %d", CLERK_PORT)
        await stop.wait()


logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
asyncio.run(serve())
