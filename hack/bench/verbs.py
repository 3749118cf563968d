"""The plugin's verbs on large inputs, beside inputs of a tenth of the size, through the real clerk."""

import asyncio
import json
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer

from grantry.api.settings import Settings
from grantry.protocol.clerk import CLERK_PORT, PASS_HEADER
from grantry.store.database import connect
from grantry.store.schema import CLERK_ROLE, migrate
from hack.bench.bulk import Bulk, Sizes, write_paper, write_task
from hack.bench.processes import MEASURED_PLUGIN, Process, peak_megabytes
from hack.bench.report import Table
from hack.layout import ROOT
from hack.loopback.api_server import CLERK_PROXY, ApiServer, write_kubeconfig
from hack.loopback.ports import listening
from hack.loopback.postgres import Postgres
from hack.shell import HackError

MOST_GROWTH = 11
STREAMED, MOST_STREAMED_GROWTH = ("logs", "export", "ledger"), 2  # in memory
_RUN = "{entries:,} entries and {model_calls:,} model calls"
_CALL, _PAPERS, _FILES = "{proposals:,} proposals", "{papers:,} papers", "{files:,} files"
# Each with the input that grows.
VERBS = {
    "logs r-0": _RUN,
    "export r-0 --eval": _RUN,
    "ledger -o csv": "{charges:,} charges",
    "proposals wide --reviews": _CALL,
    "why p-{proposals}": _CALL,
    "rescore wide --last": _CALL,
    "review q-0 70": "{reviews:,} reviews",
    "rule r-1 accept -m Sound": _PAPERS,
    "report --call wide": f"{_CALL} and {_PAPERS}",
    "measures --call wide": _PAPERS,
    "papers list --limit 0": _PAPERS,
    "papers show r-0": _PAPERS,
    "papers code r-0 code": _FILES,
    "conference list": _PAPERS,
    "conference show": _PAPERS,
    "investigator lab/i-0 --entries 100000": _PAPERS,
    "task check pebbles --leaks-only": _FILES,
    "task push pebbles": _FILES,
    "task import pebbles/starter --to imported": _FILES,
    "task draft paper.md --model m": "{words:,} words",
    "doctor": "{nodes:,} nodes",
    "init --investigators {investigators}": "{investigators:,} investigators",
}
_MEASURE = {"name": "Accuracy", "goal": "Maximize", "baseline": 62.5, "reference": 87.5}
_DRAFTED = {  # by the name of the shape that `task draft` asks its model for
    "Statement": {"description": "Train faster."},
    "Card": dict.fromkeys(("title", "methodName", "method", "problem", "setting"), "Widen it late")
    | dict.fromkeys(("objective", "publicData", "publicCode"), True)
    | {"baselines": [], "ownUrls": [], "arxivId": None, "gpuMemoryGib": 8, "hours": 1}
    | {"benchmarks": [{"name": "Pebbles", "measures": [_MEASURE]}]},
}
# There is no gateway or storage here, so `doctor` reads everything and then fails.
_EXPECTED_FAILURE = "Failed: network policy"


@dataclass(frozen=True)
class Cost:
    plugin_seconds: float
    server_seconds: float  # the clerk's and PostgreSQL's
    megabytes: float

    @property
    def seconds(self) -> float:
        return self.plugin_seconds + self.server_seconds

    def __str__(self) -> str:
        return f"{self.plugin_seconds:.2f} + {self.server_seconds:.2f} s, {self.megabytes:.0f} MB"


@dataclass(frozen=True)
class Rig:
    """The clerk as it is deployed, behind a stand-in for the API server."""

    api: ApiServer
    environment: dict[str, str]
    clerk: Process
    postmaster: Process

    def _server_seconds(self) -> float:
        return self.clerk.cpu_seconds() + self.postmaster.family_cpu_seconds()

    def cost(self, verb: str, folder: Path) -> Cost:
        """In the namespace that has the folder's name."""
        command = [sys.executable, "-c", MEASURED_PLUGIN, *verb.split(), f"--namespace={folder.name}"]
        servers, children = self._server_seconds(), sum(getrusage(RUSAGE_CHILDREN)[:2])
        done = subprocess.run(
            command, cwd=folder, env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if done.returncode and _EXPECTED_FAILURE not in done.stderr.decode():
            raise HackError(f"`kubectl grantry {verb}` failed: {done.stderr.decode()}")
        own = sum(getrusage(RUSAGE_CHILDREN)[:2]) - children
        return Cost(own, self._server_seconds() - servers, peak_megabytes(folder / "status"))


async def _draft(request: web.Request) -> web.Response:
    shape = (await request.json())["response_format"]["json_schema"]["name"]
    message = {"content": json.dumps(_DRAFTED[shape])}
    return web.json_response({"choices": [{"finish_reason": "stop", "message": message}]})


@asynccontextmanager
async def rigged(postgres: Postgres, database_url: str, folder: Path) -> AsyncIterator[Rig]:
    async def relay(request: web.Request) -> web.Response:
        url = f"http://127.0.0.1:{CLERK_PORT}{request.raw_path.removeprefix(CLERK_PROXY)}"
        headers = {PASS_HEADER: request.headers[PASS_HEADER]}
        async with aiohttp.request(request.method, url, headers=headers, data=await request.read()) as answer:
            return web.Response(status=answer.status, body=await answer.read())

    api = ApiServer()
    (app := api.app()).router.add_route("*", CLERK_PROXY + "/{path:.*}", relay)
    app.router.add_post("/v1/chat/completions", _draft)
    (folder / "settings").write_text(Settings().model_dump_json())
    async with TestServer(app) as server:
        environment = {
            "PYTHONPATH": str(ROOT / "operator"),
            "KUBECONFIG": str(write_kubeconfig(folder / "kubeconfig", str(server.make_url("")), "default")),
            "GRANTRY_SETTINGS": str(folder / "settings"),
            "DATABASE_URL": database_url,
            "OPENAI_BASE_URL": str(server.make_url("/v1")),
            "OPENAI_API_KEY": "made-up",
        }
        postmaster = Process(int((postgres.folder / "data/postmaster.pid").read_text().split()[0]))
        with listening([sys.executable, "-m", "grantry.clerk"], CLERK_PORT, environment) as clerk:
            yield Rig(api, environment, Process(clerk.pid), postmaster)


async def measure(postgres: Postgres, folder: Path) -> Table:
    database, large = postgres.create_database(), Sizes()
    costs: dict[str, list[Cost]] = {verb: [] for verb in VERBS}
    async with (
        await connect(database.url()) as pool,
        rigged(postgres, database.url(CLERK_ROLE), folder) as rig,
    ):
        await migrate(pool)
        for namespace, sizes in {"small": large.tenth(), "large": large}.items():
            write_task(task := folder / namespace / "pebbles", sizes.files)
            write_paper(task.with_name("paper.md"), sizes.words)
            await Bulk(pool, rig.api, namespace, sizes).fill(task)
            for verb in VERBS:
                costs[verb].append(
                    await asyncio.to_thread(rig.cost, verb.format(**asdict(sizes)), task.parent)
                )
        clerk_megabytes = rig.clerk.peak_megabytes()
    columns = ["Verb", "Input", "At a tenth", "Whole", "CPU, memory", "Target"]
    table = Table(
        "Verbs on large inputs: CPU time of the plugin + the servers, and the plugin's peak", columns
    )
    for verb, (few, many) in costs.items():
        ratios = many.seconds / few.seconds, many.megabytes / few.megabytes
        most_memory = MOST_STREAMED_GROWTH if verb.startswith(STREAMED) else MOST_GROWTH
        table.add(
            *(text.format(**asdict(large)) for text in (f"`{verb}`", VERBS[verb])),
            *(str(few), str(many), "{:.1f}x, {:.1f}x".format(*ratios)),
            target=f"at most {MOST_GROWTH}x, {most_memory}x",
            met=ratios[0] <= MOST_GROWTH and ratios[1] <= most_memory,
        )
    table.add("The clerk's peak", "All of these", "", f"{clerk_megabytes:.0f} MB", "")
    return table
