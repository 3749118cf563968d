"""A city's reconcilers on PostgreSQL, with the real gateway in front of the rehearsal model."""

import asyncio
import json
from contextlib import AsyncExitStack
from itertools import count
from uuid import uuid4

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from grantry.api.settings import Settings
from grantry.controller import cities, city_errands, conferences, memory
from grantry.controller.deliberator import Deliberator
from grantry.controller.queue import Key, Queue
from grantry.controller.world import World, now
from grantry.gateway.app import create_app
from grantry.protocol.memory import Page
from grantry.society.awards import Applicant
from grantry.store import audit, ledger
from grantry.store import memory as remembered
from grantry.store.database import connect
from grantry.store.schema import GATEWAY_ROLE
from hack.rehearsal import server
from tests.support import city as the
from tests.support.library import Town
from tests.support.plugin import NAMESPACE, plugin  # noqa: F401
from tests.support.search import KEY, Services

RECONCILERS = {"cities": cities, city_errands.MEMORY: memory, city_errands.CONFERENCES: conferences}
MODELS = ("rehearsal", "rehearsal-down", "rehearsal-malformed")
CITY = Key("cities", NAMESPACE, the.CITY)


class Society:
    """It stands where the API server would: it holds the City and the Labs, and takes the City's status."""

    def __init__(self, stack, pool, settings, gateway, town):
        self.stack, self.pool, self.settings, self.gateway, self.town = stack, pool, settings, gateway, town
        self.objects, self.versions, self.writes, self.worker = {}, count(1), 0, None

    def start(self):
        """Again, for a controller that has crashed and remembers nothing."""
        self.stop()
        queue = Queue()
        self.world = World(self.settings, self, self.pool, queue, Deliberator(self.gateway, self.pool, queue))
        self.world.cache.has_object = lambda _, account: account.kind != "errand"

        async def reconcile(key):
            await RECONCILERS[key.kind].reconcile(self.world, key)

        for plural, name in self.objects:
            self._keep(plural, self.objects[plural, name])
        self.stack.push_async_callback(self.world.deliberator._client.close)
        self.stack.callback(self.stop)
        self.worker = asyncio.create_task(queue.serve(reconcile, 4))
        if self.objects:
            self.wake()

    def stop(self):
        if self.worker:
            self.worker.cancel()
            for account_id in list(self.world.deliberator._sittings):
                self.world.deliberator.dismiss(account_id)

    def wake(self):
        for key in (CITY, *city_errands.keys(*CITY[1:])):
            self.world.queue.add(key)

    def _keep(self, plural, body):
        body["metadata"]["resourceVersion"] = str(next(self.versions))
        self.objects[plural, body["metadata"]["name"]] = body
        self.world.cache.tables[plural].put(body)

    def apply(self, *manifests):
        for each in manifests:
            plural, name = {"City": "cities", "Lab": "labs"}[each["kind"]], each["metadata"]["name"]
            new = {
                "namespace": NAMESPACE,
                "uid": str(uuid4()),
                "generation": 0,
                "creationTimestamp": str(now()),
            }
            old = self.objects.get((plural, name), {"metadata": new | each["metadata"]})
            old["metadata"]["generation"] += 1
            self._keep(plural, old | each | {"metadata": old["metadata"]})
        self.wake()

    async def paper(self, name, who, **more):
        """A proposal that was funded, ran and has ended, in a call of its own that is over."""
        lab, investigator = who.split("/")
        call = await self.town.call()
        await self.town.paper(name, lab, call=call, investigator=investigator, **more)
        async with ledger.locked(self.pool, self.town.id) as db:
            for account in await ledger.children(db, call):
                await ledger.close(db, account.id)
            assert await ledger.close(db, call)

    def delete_city(self):
        self.world.cache.cities.hear("DELETED", self.objects.pop(("cities", the.CITY)))
        self.wake()

    async def replace_status(self, resource, status):
        self.writes += 1
        self._keep("cities", self.objects["cities", resource.name] | {"status": status})

    async def create(self, kind, event):
        self.writes += 1

    @property
    def city(self):
        return self.world.cache.cities.get(*CITY[1:])

    async def until(self, holds):
        async with asyncio.timeout(15):
            while not (await found if asyncio.iscoroutine(found := holds()) else found):  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    async def shows(self, errand, reason):
        """Looks afresh, and waits for the status to give this reason."""
        self.world.errand_statuses.pop(CITY._replace(kind=errand), None)
        self.wake()

        def shown():
            latest = self.world.errand_statuses.get(CITY._replace(kind=errand))
            return latest and latest.reason == reason == getattr(
                getattr(self.city.status, errand), "reason", None
            )

        await self.until(shown)
        await self.until(self.errands_at_rest)
        await cities.reconcile(self.world, CITY)
        return getattr(self.city.status, errand)

    async def errands_at_rest(self):
        assert await audit.faults(self.pool, self.town.id) == []
        return not any(each.reserved for each in await self.errands())

    async def errands(self):
        return [each for each in await ledger.children(self.pool, self.town.id) if each.kind == "errand"]

    async def recall(self, who):
        return await remembered.recall(self.pool, self.town.id, Applicant(*who.split("/")), Page())

    def prompts(self, shape):
        """The text of each request for an answer of this shape."""
        asked = (each for each in self.requests if each["response_format"]["json_schema"]["name"] == shape)
        return ["\n".join(message["content"] for message in each["messages"]) for each in asked]


@pytest.fixture
async def society(pool, database, tmp_path, monkeypatch):
    monkeypatch.setattr("grantry.gateway.search.client.FIRST_PAUSE", 0.01)
    (tmp_path / "semanticScholar").write_text(KEY)
    requests, answering, services, model = [], asyncio.Event(), Services(), server.create_app()
    answering.set()

    @web.middleware
    async def listen(request, handler):
        requests.append(json.loads(await request.read()))
        await answering.wait()
        return await handler(request)

    model.middlewares.append(listen)
    async with AsyncExitStack() as stack:

        async def serve(app):
            return str((await stack.enter_async_context(TestServer(app))).make_url("")).rstrip("/")

        served = {"baseUrl": f"{await serve(model)}/v1", "price": {"input": 1, "output": 4}}
        search = {
            "baseUrl": await serve(services.app),
            "apiKeySecret": {"name": "s", "key": "k"},
            "price": 0.01,
        }
        settings = Settings(
            default_model="rehearsal",
            models={name: served | {"model": name} for name in MODELS},
            search={"semanticScholar": search},
        )
        stack.callback((gateway_pool := await connect(database.url(GATEWAY_ROLE))).terminate)
        gateway = await serve(create_app(settings, gateway_pool, search_keys=tmp_path))
        society = Society(stack, pool, settings, gateway, await Town.found(pool, the.CITY, NAMESPACE))
        society.requests, society.answering, society.services = requests, answering, services
        society.start()
        stack.callback(answering.set)
        yield society
