"""The real gateway and agent, with a collector on loopback that decodes what it is sent."""

import asyncio
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from openai import AsyncOpenAI, BadRequestError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from grantry.api.settings import Settings
from grantry.gateway.app import create_app
from grantry.gateway.tracing import DROPPED_SPANS, TRACER
from grantry.lifecycle.runs import Finish
from grantry.store.database import connect
from grantry.store.schema import GATEWAY_ROLE
from hack.loopback.sandbox import Runner
from tests.integration.agent.conftest import Provider, World
from tests.support.turns import FINISH, shell

ERROR, CLIENT = 2, 3
QUESTION = [{"role": "user", "content": "PRIVATE question"}]


class Collector:
    def __init__(self):
        self.status, self.bodies, self.headers, self.spans = 200, b"", {}, []

    async def receive(self, request):
        self.bodies += (body := await request.read())
        self.headers = request.headers
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            for span in resource.scope_spans[0].spans:
                values = {each.key: each.value.ListFields()[0][1] for each in span.attributes}
                seconds = (span.end_time_unix_nano - span.start_time_unix_nano) / 1e9
                self.spans.append(SimpleNamespace(raw=span, name=span.name, values=values, seconds=seconds))
        return web.Response(status=self.status)

    async def wait_for(self, count):
        async with asyncio.timeout(10):
            while len(self.spans) < count:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        return self.spans


@pytest.fixture
async def world(pool, database, tmp_path, monkeypatch):
    """Has two replicas of the gateway, the second at `other_url`."""
    monkeypatch.setattr("grantry.gateway.collector.GATHER_SECONDS", 0.02)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Basic%20key")
    provider, collector, outside = Provider(), Collector(), web.Application()
    outside.router.add_post("/v1/chat/completions", provider.answer)
    outside.router.add_post("/otlp/v1/traces", collector.receive)
    async with AsyncExitStack() as stack:

        async def serve(app):
            return str((await stack.enter_async_context(TestServer(app))).make_url("")).rstrip("/")

        url = await serve(outside)
        model = {"baseUrl": f"{url}/v1", "model": "scripted", "price": {"input": 1, "output": 10}}
        settings = Settings(models={"default": model}, tracing={"endpoint": f"{url}/otlp/"})
        gateway_pool = await connect(database.url(GATEWAY_ROLE))
        stack.callback(gateway_pool.terminate)
        first, second = [await serve(create_app(settings, gateway_pool)) for _ in range(2)]
        world = World(pool, first, provider, stack.enter_context(Runner(tmp_path).serving()), stack)
        world.collector, world.other_url = collector, second
        yield world


async def ask(url, token, messages=QUESTION):
    async with AsyncOpenAI(base_url=f"{url}/v1", api_key=token) as client:
        return await client.chat.completions.create(model="default", messages=messages)


async def end(world, ending, ago="0"):
    await world.pool.execute(
        """with closed as (update accounts set closed_at = now() - $3::text::interval where id = $1)
           update runs set ending = $2 where account_id = $1""",
        *(world.run, ending.to_json(), ago),
    )


async def test_a_failed_run_has_a_root_that_says_why_and_one_of_long_ago_has_none(world):
    for name, ago in (("old", "1 day"), ("run", "0")):
        await world.fund(name)
        await end(world, Finish(phase="Failed", stop_reason="SetupFailed"), ago)
    [root] = await world.collector.wait_for(1)
    assert (root.name, root.raw.status.code) == ("invoke_agent run", ERROR)
    assert root.values["error.type"] == "SetupFailed"


async def test_a_run_is_one_trace_over_all_replicas_and_holds_no_text(world):
    await world.fund()
    await world.attempt(shell("echo PRIVATE; sleep 0.1; exit 3"), FINISH)
    await ask(world.other_url, "run-inspector")
    await end(world, Finish(phase="Completed", stop_reason="Finished", verdict="PASS", message="PRIVATE"))
    await world.fund("other")
    await ask(world.url, "other-agent")

    spans = await world.collector.wait_for(6)
    own = [span for span in spans if span.values["grantry.run"] == "run"]
    assert sorted(span.name for span in own) == [
        *["chat scripted"] * 3,
        "execute_tool shell",
        "invoke_agent run",
    ]
    chat, *_, tool, root = sorted(own, key=lambda span: span.name)
    assert {span.raw.trace_id for span in own} == {root.raw.trace_id}
    assert len({span.raw.trace_id for span in spans}) == 2
    assert {span.raw.parent_span_id for span in own if span is not root} == {root.raw.span_id}
    assert (root.raw.parent_span_id, root.values["grantry.verdict"]) == (b"", "PASS")
    usage = {"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 100, "grantry.cost": 0.002}
    assert chat.values.items() >= (usage | {"gen_ai.operation.name": "chat"}).items()
    assert (chat.raw.kind, chat.raw.status.code) == (CLIENT, 0)
    assert (tool.raw.status.code, tool.values["process.exit.code"]) == (ERROR, 3)
    assert 0.1 <= tool.seconds < root.seconds
    assert not [text for text in (b"PRIVATE", b"ebbles", b"run-agent") if text in world.collector.bodies]
    assert world.collector.headers["authorization"] == "Basic key"


async def test_a_third_party_agents_tools_are_read_from_its_requests(world):
    await world.fund()
    world.provider.script = [[("Bash", {"command": "PRIVATE"})], "Done.", (400, {"message": "PRIVATE"})]
    said = (await ask(world.url, "run-sandbox")).choices[0].message
    await asyncio.sleep(0.05)
    result = {"role": "tool", "tool_call_id": "same", "content": "PRIVATE"}
    await ask(world.url, "run-sandbox", [*QUESTION, said.to_dict(), result])
    with pytest.raises(BadRequestError):
        await ask(world.url, "run-sandbox")
    _, _, tool, failed = await world.collector.wait_for(4)
    assert (tool.name, tool.values["gen_ai.tool.call.id"]) == ("execute_tool Bash", "same")
    assert tool.seconds >= 0.05
    assert (failed.raw.status.code, failed.values["error.type"], failed.values["grantry.cost"]) == (
        ERROR,
        "400",
        0,
    )
    assert b"PRIVATE" not in world.collector.bodies


async def test_a_collector_that_refuses_costs_only_spans(world):
    await world.fund()
    world.provider.script, world.collector.status = ["Hello."], 400
    dropped = DROPPED_SPANS.collect()[0].samples[0].value
    assert (await ask(world.url, "run-agent")).choices[0].message.content == "Hello."
    await world.collector.wait_for(1)
    await ask(world.url, "run-agent")
    await world.collector.wait_for(2)
    assert DROPPED_SPANS.collect()[0].samples[0].value > dropped


async def test_with_no_endpoint_there_is_no_tracer(pool):
    assert TRACER not in create_app(Settings(), pool)
