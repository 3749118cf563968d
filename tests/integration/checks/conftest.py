"""A funded run behind the real gateway, which has both search services."""

from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from grantry.api.settings import Settings
from grantry.gateway.app import create_app
from grantry.store.database import connect
from grantry.store.schema import GATEWAY_ROLE
from hack.loopback.sandbox import Runner
from tests.integration.agent.conftest import Provider, World
from tests.support.search import KEY, Services


@pytest.fixture
async def world(pool, database, tmp_path, monkeypatch):
    monkeypatch.setattr("grantry.gateway.search.client.FIRST_PAUSE", 0.01)
    for name in ("exa", "semanticScholar"):
        (tmp_path / name).write_text(f"\N{BYTE ORDER MARK}{KEY}\r\n")
    provider, services, models = Provider(), Services(), web.Application()
    models.router.add_post("/v1/chat/completions", provider.answer)
    async with AsyncExitStack() as stack:

        async def serve(app):
            return str((await stack.enter_async_context(TestServer(app))).make_url("")).rstrip("/")

        model = {"baseUrl": f"{await serve(models)}/v1", "model": "m", "price": {"input": 1, "output": 10}}
        service = {"baseUrl": await serve(services.app), "apiKeySecret": {"name": "search", "key": "key"}}
        settings = Settings(models={"default": model}, search={"exa": service, "semanticScholar": service})
        gateway_pool = await connect(database.url(GATEWAY_ROLE))
        stack.callback(gateway_pool.terminate)
        world = World(
            pool,
            await serve(create_app(settings, gateway_pool, search_keys=tmp_path)),
            provider,
            Runner(tmp_path),
            stack,
        )
        world.services, world.settings = services, settings
        yield world
