import asyncio
import contextlib

import aiohttp
import pytest
from aiohttp import web

from grantry.api.settings import Settings
from grantry.gateway.app import create_app
from grantry.store.database import connect
from grantry.store.schema import GATEWAY_ROLE
from hack.loopback.gateway import Replica, open_purse
from hack.loopback.ports import free_port
from tests.support.provider import KEY, PRICE, Provider


@contextlib.asynccontextmanager
async def serving(app):
    """As in production, and unlike on aiohttp's test server, a handler goes on when its client leaves."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@pytest.fixture
async def provider():
    provider = Provider()
    async with serving(provider.app) as provider.url:
        yield provider


@pytest.fixture
def settings(provider, tmp_path):
    model = {"baseUrl": f"{provider.url}/v1", "model": "acme-1", "price": PRICE}
    secret = {"apiKeySecret": {"name": "acme", "key": "key"}}
    (tmp_path / "default").write_text(f"\N{BYTE ORDER MARK}{KEY}\r\n")
    models = {
        "default": model | secret,
        "keyless": model | secret,
        "narrow": model | {"maxConcurrent": 2},
        "caching": model | {"price": PRICE | {"cachedInput": 0.2, "cacheWrite": 2.5}},
        "unpriced": model | {"price": None},
        "unreachable": model | {"baseUrl": f"http://127.0.0.1:{free_port()}/v1"},
    }
    return Settings.model_validate({"models": models})


class Rig:
    """A client of the gateway that can also look into the ledger."""

    def __init__(self, pool, session):
        self.pool, self.session, self.url = pool, session, None

    async def purse(self, limit=1_000_000, model="default", scope="sandbox"):
        return await open_purse(self.pool, limit, model, scope)

    async def chat(self, purse, text="Hi", *, url=None, script=None, **fields):
        body = {"messages": [{"role": "user", "content": text}], "max_tokens": 100, "metadata": script or {}}
        return await self.post(purse, "chat/completions", body | fields, url=url)

    async def post(self, purse, path, body, *, url=None, headers=None):
        headers = purse.headers | (headers or {})
        return await self.session.post(f"{url or self.url}/v1/{path}", json=body, headers=headers)

    async def refusal(self, response):
        return response.status, (await response.json())["error"]["code"]

    async def until(self, condition, seconds=30):
        async with asyncio.timeout(seconds):
            while not (await met if asyncio.iscoroutine(met := condition()) else met):  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    async def held(self, purse):
        return await self.pool.fetchval("select held from accounts where id = $1", purse.id)

    async def settled(self, purse):
        """Waits until nothing is held, checks that the books balance, and gives what was spent, by kind."""
        await self.until(lambda: self.pool.fetchval("select held = 0 from accounts where id = $1", purse.id))
        rows = await self.pool.fetch(
            "select kind, sum(amount) from journal where account_id = $1 group by 1", purse.id
        )
        spent = {kind: int(amount) for kind, amount in rows}
        assert sum(spent.values()) == await self.pool.fetchval(
            "select spent from accounts where id = $1", purse.id
        )
        assert not await self.pool.fetch("select from holds where purse_id = $1", purse.id)
        return spent


@pytest.fixture
async def rig(pool):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        yield Rig(pool, session)


@pytest.fixture
async def serve_gateway(pool, database, settings, tmp_path):
    """Starts gateways in this process, logged in with the gateway's own role."""
    async with contextlib.AsyncExitStack() as stack:

        async def serve(url=None):
            own = await connect(url or database.url(GATEWAY_ROLE), size=3)
            stack.callback(own.terminate)
            app = create_app(settings, own, keys=tmp_path, drain_seconds=0.1)
            return await stack.enter_async_context(serving(app))

        yield serve


@pytest.fixture
async def gateway(rig, serve_gateway):
    rig.url = await serve_gateway()
    return rig


@pytest.fixture
async def start_replica(pool, database, settings, tmp_path):
    """Starts gateways as processes."""
    async with contextlib.AsyncExitStack() as stack:
        yield lambda *options: stack.enter_async_context(
            Replica(settings, database.url(GATEWAY_ROLE), tmp_path, *options)
        )
