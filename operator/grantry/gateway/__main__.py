"""Serves the gateway, its canary and its health port until SIGTERM, then lets calls finish."""

import argparse
import asyncio
import gc
import logging
import signal
from pathlib import Path

import uvloop
from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from grantry.api.settings import Settings
from grantry.configuration import allow_many_sockets, load_settings
from grantry.gateway.app import DRAIN_SECONDS, KEY_FOLDER, SEARCH_KEY_FOLDER, alive, create_app
from grantry.gateway.connections import listen
from grantry.protocol.doors import CANARY_PORT, GATEWAY_PORT, HEALTH_PORT
from grantry.store.database import connect


async def serve(options: argparse.Namespace, settings: Settings) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    pool, ledger_pool = await connect(size=6), await connect(size=3)
    gateway = create_app(
        settings,
        pool,
        ledger_pool=ledger_pool,
        keys=options.keys,
        search_keys=options.search_keys,
        drain_seconds=options.drain_seconds,
    )
    canary, health = web.Application(), web.Application()
    canary.router.add_get("/{anything:.*}", alive)
    health.router.add_get("/healthz", alive)
    health.router.add_get("/metrics", make_aiohttp_handler())
    # The canary opens first and closes last: while the gateway answers, its silence must mean a firewall.
    apps = {options.canary_port: canary, options.port: gateway, options.health_port: health}
    servers = []
    for port, app in apps.items():
        runner = web.AppRunner(app, shutdown_timeout=2)
        await runner.setup()
        assert runner.server
        servers.append((runner, await listen(runner.server, options.host, port)))
    # What start-up made lives for good, and most of what a request makes is freed without the collector.
    gc.freeze()
    gc.set_threshold(20_000)
    logging.info("serving on port %d", options.port)
    await stop.wait()
    for runner, listener in reversed(servers):
        listener.close()
        await runner.cleanup()
    pool.terminate()
    ledger_pool.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m grantry.gateway", description=__doc__)
    parser.add_argument("--host", help="default: every address")
    parser.add_argument("--port", type=int, default=GATEWAY_PORT)
    parser.add_argument("--canary-port", type=int, default=CANARY_PORT)
    parser.add_argument("--health-port", type=int, default=HEALTH_PORT)
    parser.add_argument("--keys", type=Path, default=KEY_FOLDER, help="a folder with a file for each model")
    parser.add_argument("--search-keys", type=Path, default=SEARCH_KEY_FOLDER, help="and for each service")
    parser.add_argument("--drain-seconds", type=float, default=DRAIN_SECONDS)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    allow_many_sockets()
    uvloop.run(serve(options, load_settings()))


if __name__ == "__main__":
    main()
