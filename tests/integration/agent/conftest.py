"""A funded run behind the real gateway, with a real sandbox server and a provider that follows a script."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from grantry.agent.attempt import attempt
from grantry.agent.clock import Clock
from grantry.agent.file_changes import ChangeTracker
from grantry.agent.sandbox import Sandbox
from grantry.api.settings import ModelSettings, Settings
from grantry.gateway.app import create_app
from grantry.pod import gateway as client
from grantry.protocol.doors import token_digest
from grantry.store import database as databases
from grantry.store.schema import GATEWAY_ROLE
from hack.loopback.sandbox import Runner
from tests.support.launches import plan, snapshot


class Provider:
    """Each step of `script` is a list of (tool, arguments), a text, or (status, error). The last repeats.

    A step may be a function of the request. `notes` answers a handoff, and `members` scripts a group's.
    """

    def __init__(self):
        self.script, self.requests = [], []
        self.members, self.notes = None, "So far, so good."
        self.tally = self.under_way = self.most_at_once = 0
        self.pause, self.usage = 0, lambda body: {"prompt_tokens": 1000, "completion_tokens": 100}

    def _step(self, body):
        if body.get("tool_choice") == "none":
            return self.notes
        if "You are a member" in body["messages"][0]["content"]:
            return self.members
        return self.script.pop(0) if len(self.script) > 1 else self.script[0]

    async def answer(self, request):
        self.requests.append(body := await request.json())
        step = self._step(body)
        step = step(body) if callable(step) else step
        if isinstance(step, tuple):
            return web.json_response({"error": step[1]}, status=step[0])
        message = {"role": "assistant", "content": step}
        if isinstance(step, list):
            functions = [
                {"name": name, "arguments": text if isinstance(text, str) else json.dumps(text)}
                for name, text in step
            ]
            calls = [{"id": "same", "type": "function", "function": function} for function in functions]
            message = {"role": "assistant", "tool_calls": calls}
        usage = self.usage(body)
        self.tally += usage["prompt_tokens"] + 10 * usage["completion_tokens"]
        self.under_way += 1
        self.most_at_once = max(self.most_at_once, self.under_way)
        await asyncio.sleep(self.pause)
        self.under_way -= 1
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})


class World:
    def __init__(self, pool, url, provider, runner, stack):
        self.pool, self.url, self.provider, self.runner, self._stack = pool, url, provider, runner, stack

    async def fund(self, name="run", credit=10**6, work=None, **changes):
        """Makes a run whose tokens are NAME-SCOPE."""
        account = """insert into accounts (parent_id, path, namespace, kind, name, credit_limit)
                     values ($1, '{}', 'city', $2, $3, $4) returning id"""
        grant = await self.pool.fetchval(account, None, "grant", name, credit)
        self.run = await self.pool.fetchval(account, grant, "run", name, credit)
        self.purse = await self.pool.fetchval(account, self.run, "purse", "model", credit)
        await self.pool.execute(
            "insert into grants (account_id, namespace, published, snapshot) values ($1, $2, true, $3)",
            *(grant, name, (work or snapshot()).to_json()),
        )
        await self.pool.execute(
            "insert into runs (account_id, grant_id, plan) values ($1, $2, $3)",
            self.run,
            grant,
            plan(model_budget=credit, **changes).to_json(),
        )
        return await self.admit(name, self.run, self.purse)

    async def admit(self, name, run, purse):
        """Gives a funded run its first attempt and its tokens."""
        self.name, self.run, self.purse = name, run, purse
        first = await self.pool.fetchval(
            """insert into attempts (job, run_id, stage, number, seconds, gpus)
               values ($1, $2, 'agent', 1, 600, 0) returning id""",
            *(name, self.run),
        )
        for scope in ("agent", "sandbox", "grader", "inspector"):
            await self.pool.execute(
                """insert into tokens (digest, scope, purse_id, model, run_id, attempt_id)
                   values ($1, $2, $3, 'default', $4, $5)""",
                *(token_digest(f"{name}-{scope}"), scope, self.purse, self.run, first),
            )
        return await self.client(f"{name}-agent")

    async def client(self, token):
        return await self._stack.enter_async_context(client.connect(self.url, token, patience=5))

    async def attempt(self, *script, clock=None):
        """Runs the agent container of the run that was funded last, and returns its conclusion."""
        self.provider.script, runner, clock = list(script), self.runner, clock or Clock(30)
        tracker, sandbox = ChangeTracker(runner.workspace, runner.state), Sandbox(clock, runner.port)
        await attempt(
            await self.client(f"{self.name}-agent"), sandbox, tracker, clock, runner.folder / "task.md"
        )
        return await self.conclusion()

    async def conclusion(self):
        return await self.pool.fetchval("select conclusion from runs where account_id = $1", self.run)

    async def events(self, kind=None):
        events = [entry.event async for entry in (await self.client(f"{self.name}-agent")).record()]
        return [event for event in events if kind in (None, event.type)]

    async def spent(self):
        return await self.pool.fetchval("select spent from accounts where id = $1", self.purse)

    async def settled(self):
        """A settlement, with its transcript, commits just after its answer."""
        async with asyncio.timeout(10):
            while await self.pool.fetchval("select sum(held) from accounts"):  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    async def appears(self, name):
        async with asyncio.timeout(10):
            while not (self.runner.workspace / name).exists():  # noqa: ASYNC110
                await asyncio.sleep(0.02)


@pytest.fixture
async def world(pool, database, tmp_path, monkeypatch):
    monkeypatch.setattr("grantry.agent.builtin.model.FIRST_PAUSE", 0.02)
    provider, app = Provider(), web.Application()
    app.router.add_post("/v1/chat/completions", provider.answer)
    async with AsyncExitStack() as stack:
        upstream = await stack.enter_async_context(TestServer(app))
        price = {"input": 1, "output": 10}
        model = ModelSettings(base_url=str(upstream.make_url("/v1")), model="scripted", price=price)
        gateway_pool = await databases.connect(database.url(GATEWAY_ROLE))
        stack.callback(gateway_pool.terminate)
        server = TestServer(create_app(Settings(models={"default": model}), gateway_pool))
        url = str((await stack.enter_async_context(server)).make_url("")).rstrip("/")
        runner = Runner(tmp_path)
        runner.env |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "run-sandbox"}
        yield World(pool, url, provider, stack.enter_context(runner.serving()), stack)


@pytest.fixture
def hurried(monkeypatch):
    """Two seconds to work in, and the rest of the clock for the paper, however slow the machine is."""
    monkeypatch.setattr("grantry.agent.builtin.lead.paper_seconds", lambda left: left - 2)
