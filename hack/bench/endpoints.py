"""What each route of the gateway costs it and PostgreSQL, as the route's input grows."""

import base64
import contextlib
import io
import itertools
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import orjson
from aiohttp import web
from aiohttp.test_utils import TestServer

from grantry.api.settings import Settings
from grantry.protocol.doors import Scope
from grantry.protocol.json import Json
from grantry.store.database import Pool, connect
from grantry.store.schema import GATEWAY_ROLE, migrate
from hack.bench.processes import Process
from hack.bench.report import Table
from hack.bench.specimens import Run, conversation, fund, give_a_past, hashes, paper, text
from hack.loopback.gateway import Replica
from hack.loopback.postgres import Postgres
from hack.shell import HackError

REPEATS = {1: 10, 100: 3, 1000: 2}  # by size
MOST_GROWTH, MOST_MEGABYTES = 15, 300
NEGLIGIBLE_MS = 100  # below this, a ratio shows mostly whether the input fits the processor's cache

_USAGE = dict.fromkeys(("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens"), 10)
_PAPERS = [{"paperId": str(n), "title": f"Paper {n}", "abstract": text(1200)} for n in range(100)]
_ANSWER = orjson.dumps({"usage": _USAGE})
_PAGES = [{"url": f"https://example.org/{n}", "text": text(8000)} for n in range(10)]
_FOUND = orjson.dumps({"total": 100, "data": _PAPERS, "results": _PAGES})


async def _outside(request: web.Request) -> web.Response:
    """The provider and both search services. A stream's last event repeats all the others."""
    asked = orjson.loads(await request.read() or b"{}")
    if not asked.get("stream"):
        return web.Response(body=_FOUND if request.path.endswith("search") else _ANSWER)
    count = asked["metadata"]["events"]
    piece = {"type": "response.output_text.delta", "delta": text(200)}
    whole = {"type": "response.completed", "response": {"usage": _USAGE, "output": [piece] * count}}
    body = b"".join(b"data: %b\n\n" % orjson.dumps(event) for event in [*[piece] * count, whole])
    return web.Response(body=body, content_type="text/event-stream")


@dataclass
class Client:
    """Calls the gateway with a run's tokens."""

    session: aiohttp.ClientSession
    pool: Pool
    replica: Replica
    run: Run
    entries: Iterator[int] = field(init=False)

    def __post_init__(self) -> None:
        self.entries = itertools.count(10 * self.run.size + 1)

    async def ask(self, scope: Scope, path: str, body: Json | None = None) -> bytes:
        url = path if "://" in path else self.replica.url + path
        method, headers = "GET" if body is None else "POST", {"x-api-key": self.run.tokens[scope]}
        data = None if body is None else io.BytesIO(orjson.dumps(body))
        async with self.session.request(method, url, data=data, headers=headers) as reply:
            if not reply.ok:
                raise HackError(f"{path} answered {reply.status}: {await reply.text()}")
            return await reply.read()

    async def append(self, **fields: object) -> None:
        event = {"type": "command", "tool": "shell", "command": "make"} | fields
        await self.ask("agent", "/run/record", {"number": next(self.entries), "event": event})

    async def inherit(self) -> None:
        heir = await fund(self.pool, f"heir-{text(8)}", 1, self.run)
        await Client(self.session, self.pool, self.replica, heir).ask("agent", "/run/record/inherit", {})


def _files(count: int) -> list[Json]:
    return [{"path": each, "change": "Added", "size": 999, "sha256": each} for each in hashes(count)]


def _kept(size: int) -> Json:
    inventory = {"files": [{"path": str(number), "size": 4000} for number in range(2 * size)]}
    return {"inventory": inventory, "archive": base64.b64encode(random.randbytes(8000 * size)).decode()}


def _inspection(size: int) -> Json:
    violations = [{"kind": "Leak", "severity": "Minor", "evidence": text(20 * size)}] * 100
    return {"verdict": "PASS", "confidence": 1, "summary": "Read.", "violations": violations}


type Case = Callable[[Client, int], Awaitable[object]]


def _get(scope: Scope, path: str) -> Case:
    return lambda client, _: client.ask(scope, path.format(run=client.run.name))


def _post(scope: Scope, path: str, body: Callable[[int], Json]) -> Case:
    return lambda client, size: client.ask(scope, path, body(size))


def _first(scope: Scope, path: str, body: Callable[[int], Json], undo: str) -> Case:
    """For what a run stores only once."""

    async def case(client: Client, size: int) -> None:
        await client.pool.execute(undo, client.run.id)
        await client.ask(scope, path, body(size))

    return case


def _outcome(scope: Scope, name: str, body: Callable[[int], Json]) -> Case:
    return _first(scope, f"/run/{name}", body, f"update runs set {name} = null where account_id = $1")


def _pages(path: str, listing: str) -> Case:
    async def case(client: Client, _: int) -> None:
        after = 0
        while page := orjson.loads(await client.ask("inspector", f"{path}{after}"))[listing]:
            after = page[-1]["number"]

    return case


def _talk(path: str, name: str) -> Case:
    return _post("agent", path, lambda size: {name: conversation(size)})


# By the route, and its input at the largest size. What is read in pages comes before what adds to them.
CASES: dict[tuple[str, str], Case] = {
    ("The record, in pages", "10,000 entries"): _pages("/run/record?after=", "entries"),
    ("Inheriting a record", "10,000 entries"): lambda client, _: client.inherit(),
    ("The transcript, in pages", "20,000 calls"): _pages("/run/transcript/", "calls"),
    ("Chat Completions", "4 MB"): _talk("/v1/chat/completions", "messages"),
    ("Responses", "4 MB"): _talk("/v1/responses", "input"),
    ("Messages", "4 MB"): _talk("/v1/messages", "messages"),
    ("Counting tokens", "4 MB"): _talk("/v1/messages/count_tokens", "messages"),
    ("A stream of Responses", "20,000 events"): _post(
        "agent",
        "/v1/responses",
        lambda size: {"input": "Go.", "stream": True, "metadata": {"events": 20 * size}},
    ),
    ("Recording output", "256 kB"): lambda client, size: client.append(output=text(256 * size)),
    ("Recording changes", "10,000 files"): lambda client, size: client.append(files=_files(10 * size)),
    ("The conclusion", "200 kB"): _outcome(
        "agent", "conclusion", lambda size: {"stop": "Finished", "paper": paper(size)}
    ),
    ("The brief", "100 kB, 2,000 rules"): _get("agent", "/run/brief"),
    ("Starter files", "32 MB"): _get("agent", "/run/starter"),
    ("The allowance", "the same run"): _get("agent", "/run/allowance"),
    ("A GPU report", "1,000 GPUs"): _post("agent", "/run/gpus", lambda size: {"utilization": [50] * size}),
    ("Literature search", "2,000 rules"): _post("agent", "/v1/search/literature", lambda _: {"query": "q"}),
    ("Web search", "2,000 rules"): _post("agent", "/v1/search/web", lambda _: {"query": "q"}),
    ("A paper", "200 kB"): _get("agent", "/library/papers/{run}"),
    ("A paper's code", "8 MB"): _get("agent", "/library/papers/{run}/code"),
    ("The grader's assignment", "100 kB, 2,000 rules"): _get("grader", "/run/assignment"),
    ("A grading", "200,000 numbers"): _outcome(
        "grader", "grading", lambda size: {"output": {"losses": [0.123456] * 200 * size}}
    ),
    ("Keeping files", "8 MB"): _first(
        "grader", "/run/kept-files", _kept, "delete from kept_files where run_id = $1"
    ),
    ("The inspector's case", "all of these"): _get("inspector", "/run/case"),
    ("Twins of files", "1,000 hashes"): _post(
        "inspector", "/run/twins", lambda size: {"sha256": hashes(size)}
    ),
    ("An inspection", "2 MB"): _outcome("inspector", "inspection", _inspection),
    ("Listing models", "none"): _get("agent", "/v1/models"),
    ("Metrics", "none"): lambda client, _: client.ask(
        "agent", f"http://127.0.0.1:{client.replica.health_port}/metrics"
    ),
}


def _reset_peak_memory(process: Process) -> None:
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")


async def _cpu_nanoseconds(pool: Pool, gateway: Process) -> dict[int, int]:
    """By process. `Process.cpu_seconds` counts only hundredths of a second."""
    while await pool.fetchval("select count(*) from holds"):  # a settlement follows its answer
        await pool.execute("select pg_sleep(0.005)")
    backends = await pool.fetch("select pid from pg_stat_activity where usename = $1", GATEWAY_ROLE)
    pids = [gateway.pid, *(row["pid"] for row in backends)]
    return {pid: time.clock_gettime_ns(~pid << 3 | 2) for pid in pids}  # as clock_getcpuclockid(3) gives


async def _milliseconds(case: Case, client: Client, gateway: Process) -> float:
    """Of CPU, for the cheapest of some requests."""
    costs = []
    for _ in range(REPEATS[client.run.size]):
        before = await _cpu_nanoseconds(client.pool, gateway)
        await case(client, client.run.size)
        after = await _cpu_nanoseconds(client.pool, gateway)
        costs.append(sum(used - before.get(each, 0) for each, used in after.items()))
    return min(costs) / 1e6


async def measure(postgres: Postgres, folder: Path) -> Table:
    columns = ["Route", "Input", "1/1,000 of it", "1/10", "All", "Ratio", "Peak memory", "Target"]
    table, database = Table("The gateway's routes", columns), postgres.create_database()
    outside = web.Application(client_max_size=0)
    outside.router.add_route("*", "/{path:.*}", _outside)
    async with contextlib.AsyncExitStack() as stack:
        pool = await stack.enter_async_context(await connect(database.url()))
        await migrate(pool)
        runs = [await fund(pool, f"run-{size}", size) for size in REPEATS]
        for run in runs:
            await give_a_past(pool, run)
        await pool.execute("analyze")
        service = {"baseUrl": str((await stack.enter_async_context(TestServer(outside))).make_url(""))}
        model = service | {"model": "m", "price": {"input": 1, "output": 1}}
        (folder / "exa").write_text("made-up")
        search = {
            "semanticScholar": service,
            "exa": service | {"apiKeySecret": {"name": "exa", "key": "key"}},
        }
        settings = {"models": {"default": model}, "search": search}
        replica = Replica(Settings.model_validate(settings), database.url(GATEWAY_ROLE), folder)
        await stack.enter_async_context(replica)
        session, gateway = (
            await stack.enter_async_context(aiohttp.ClientSession()),
            Process(replica.process.pid),
        )
        clients = [Client(session, pool, replica, run) for run in runs]
        for names, case in CASES.items():
            _reset_peak_memory(gateway)
            times = [await _milliseconds(case, client, gateway) for client in clients]
            growth, megabytes = times[2] / times[1], gateway.peak_megabytes()
            table.add(
                *(*names, *(f"{each:.1f} ms" for each in times), f"{growth:.1f}x", f"{megabytes:.0f} MB"),
                target=f"under {MOST_GROWTH}x or {NEGLIGIBLE_MS} ms, and {MOST_MEGABYTES} MB",
                met=(growth < MOST_GROWTH or times[2] < NEGLIGIBLE_MS) and megabytes < MOST_MEGABYTES,
            )
    return table
