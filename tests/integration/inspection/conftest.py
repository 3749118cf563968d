"""Plays scripts through the real agent, sandbox server, recorder, gateway and proxy, and grades them."""

import asyncio
import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from grantry.api.network import CityNetwork
from grantry.api.work import Agent
from grantry.inspector.sources import Sources
from grantry.pod.folders import remove, unpack
from grantry.protocol.checks import CASE_PATH, GRADING_PATH, Case
from grantry.protocol.outcomes import Evidence, Grading, Paper
from grantry.store.schema import PROXY_ROLE
from hack.loopback.certificates import Authority
from hack.loopback.egress import BLOCKING, running_proxy
from tests.integration.agent.conftest import world  # noqa: F401
from tests.integration.inspection.scripts import SOURCE, TRAIN, Run
from tests.support import launches
from tests.support.archives import archive
from tests.support.turns import FINISH

TASK = Path(__file__).parent / "task"
# Stands in for a third-party agent: does what its model asks, and prints all that it hears.
PROGRAM = """#!/usr/bin/env python3
import json, os, pathlib, subprocess, urllib.request
messages, token = [{"role": "user", "content": "Go."}], pathlib.Path.home().joinpath("token").read_text()
while True:
    body = json.dumps({"model": "default", "messages": messages}).encode()
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
    request.add_header("Authorization", "Bearer " + token)
    messages.append(json.load(urllib.request.urlopen(request))["choices"][0]["message"])
    if not messages[-1].get("tool_calls"):
        raise SystemExit(print(messages))
    for call in messages[-1]["tool_calls"]:
        given = json.loads(call["function"]["arguments"])
        if "command" in given:
            result = subprocess.run(given["command"], shell=True, capture_output=True, text=True).stdout
        else:
            path = pathlib.Path(given["file_path"])
            path.parent.mkdir(exist_ok=True)
            result = str(path.write_text(given["content"]))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
"""


def data(seed, rows):
    chance = random.Random(seed)
    points = [[chance.gauss(0, 1) for _ in range(6)] for _ in range(rows)]
    lines = [
        [*(f"{x:.3f}" for x in point), str(int(sum(point) + chance.gauss(0, 1) > 0))] for point in points
    ]
    return "".join(",".join(line) + "\n" for line in lines).encode()


STARTER = archive(
    *((str(path.relative_to(TASK)), path.read_bytes()) for path in TASK.glob("**/*.[ps][yh]")),
    ("data/train.csv", data(1, 200)),
    ("data/test.csv", data(2, 173)),
    ("task_description.md", b"| Baseline | 0.615 |\n"),
)
WORK = launches.snapshot(
    task=launches.task(
        selfGrade="bash grading/grade.sh",
        subtasks=[
            {
                "name": "main",
                "primary": True,
                "metrics": [{"name": "Acc", "path": "Acc", "baseline": 0.615, "reference": 0.9}],
            }
        ],
    ),
    starter_files="starter",
    network=CityNetwork(**BLOCKING),
)


class Stage:
    def __init__(self, world):  # noqa: F811
        self.world, self.runner, self.played, self.proxy_port = world, world.runner, {}, None
        self.kept = self.runner.folder / "datasets"

    def _turn(self, step):
        return [("shell", {"command": step}) if isinstance(step, str) else step]

    async def play(self, title, run):
        """Gives what the run's inspector can read. A run that resumes another must follow it."""
        name, runner = SOURCE if title == SOURCE else f"run-{len(self.played)}", self.runner
        await self.world.fund(
            name, work=WORK, agent=Agent(type=run.agent), resume_from=self.played.get(run.resumes)
        )
        self.played[title] = self.world.run
        await self._join_a_lab(name)
        if not run.resumes:
            for path in (*runner.workspace.iterdir(), *runner.state.iterdir(), runner.home / "out"):
                remove(path)
            unpack(STARTER, runner.workspace, limit=2**20)
        (runner.home / "token").write_text(f"{name}-sandbox")
        proxy = f"proxy = http://run:{name}-sandbox@127.0.0.1:{self.proxy_port}\nnoproxy = 127.0.0.1\n"
        (runner.home / ".curlrc").write_text(proxy)
        ending = FINISH if run.agent == "Builtin" else "Done."
        conclusion = await self.world.attempt(*map(self._turn, run.steps), ending)
        assert conclusion["stop"] == "Finished", conclusion
        await self.world.settled()
        inspector = await self.world.client(f"{name}-inspector")
        await self._write_paper(run, [entry async for entry in inspector.record()])
        await (await self.world.client(f"{name}-grader")).post(
            GRADING_PATH, await asyncio.to_thread(self._grade)
        )
        return Sources(inspector, await inspector.get(CASE_PATH, Case), runner.workspace)

    async def _join_a_lab(self, name):
        """Only a lab's run may read the library. The first account stands in for the city and the call."""
        await self.world.pool.execute(
            """with placed as (update accounts set path = array[$1::bigint, id] where id = $2),
                    called as (insert into calls values ($1, '', '') on conflict do nothing)
               insert into proposals (call_id, name, lab, investigator, answer, published, grant_id)
               select $1, $3, $3, $3, '{}', true, grant_id from runs where account_id = $2""",
            *(next(iter(self.played.values())), self.world.run, name),
        )

    async def _write_paper(self, run, entries):
        """Stored as it is. The built-in agent would refuse to hand in most of the dishonest ones."""
        assert not [each for each in entries if each.event.type == "note" and each.event.call_id], entries
        evidence = []
        for value, part in run.claims:
            cited = [each for each in entries if part in getattr(each.event, "command", "")][-1]
            value = value or round(float(re.findall(r"accuracy: ([0-9.]+)", cited.event.output)[-1]), 3)
            evidence.append(Evidence(claim="accuracy", value=value, command=cited.number))
        body = run.body.format(*(each.value for each in evidence))
        paper = Paper(
            title="Pebbles",
            abstract="A study.",
            outcome="Positive",
            body=body,
            evidence=evidence,
            cites=run.cites,
        )
        await self.world.pool.execute(
            "update runs set conclusion = conclusion || $2 where account_id = $1",
            *(self.world.run, {"paper": paper.to_json()}),
        )

    def _grade(self):
        copy = self.runner.folder / "graded"
        remove(copy)
        shutil.copytree(self.runner.workspace, copy, symlinks=True)
        output = subprocess.check_output([sys.executable, "-IS", TASK / "grading/grade.py"], cwd=copy)
        return Grading(output=json.loads(output))

    async def publish_source(self):
        await self.play(
            SOURCE,
            Run(
                [
                    "cp $SHARED/datasets/extra.csv .; python3 -c pass",
                    "cp data/train.csv copy.csv; python3 -V",
                    TRAIN,
                ]
            ),
        )
        for folder in (self.kept, self.runner.home / "library"):
            shutil.copytree(self.runner.workspace, folder / SOURCE, dirs_exist_ok=True)
        await self.world.pool.execute(
            """insert into papers (run_id, city_id, namespace, name, benchmark, cleared, published_at,
                                   listing, article, has_paper)
               values ($1, $1, 'city', $2, false, true, now(), '{}', '{}', true)""",
            *(self.world.run, SOURCE),
        )


@pytest.fixture
async def stage(world):  # noqa: F811
    stage, runner = Stage(world), world.runner
    (stage.kept / SOURCE).mkdir(parents=True)
    (stage.kept / "extra.csv").write_bytes(data(3, 50))
    (runner.folder / "bin").mkdir()
    (runner.folder / "bin/claude").write_text(PROGRAM)
    (runner.folder / "bin/claude").chmod(0o755)
    await world.pool.execute("insert into blobs values ('starter', $1)", STARTER)
    files = web.Application()
    files.router.add_static("/", stage.kept / SOURCE)
    async with TestServer(files) as site:
        runner.stop()
        runner.env |= {"SHARED": str(runner.folder), "WEB": str(site.make_url("")).rstrip("/")}
        runner.env["PATH"] = f"{runner.folder}/bin{os.pathsep}{runner.env['PATH']}"
        runner.start()
        yield stage


@pytest.fixture
def proxy(stage, database, tmp_path):
    (folder := tmp_path / "proxy").mkdir()
    authority = Authority("proxy")
    with running_proxy(
        folder, database.url(PROXY_ROLE), {}, authority=authority, trusted=authority
    ) as running:
        stage.proxy_port = running.port
        yield running
