"""A sandbox command with its entry in the record, beside the bare command, in a workspace of many files."""

import asyncio
import subprocess
import time
from pathlib import Path
from statistics import median

from grantry.agent.clock import Clock
from grantry.agent.file_changes import ChangeTracker
from grantry.agent.recorder import Recorder
from grantry.agent.sandbox import Request, Sandbox
from grantry.pod.gateway import connect
from grantry.pod.runner.processes import shell
from grantry.protocol.record import Command
from hack.bench.replicas import grantry
from hack.bench.report import Table
from hack.loopback.egress import add_sandbox
from hack.loopback.postgres import Postgres
from hack.loopback.sandbox import Runner
from hack.shell import HackError

FILES, FOLDERS, ROUNDS = 10_000, 100, 30
MOST_MILLISECONDS = 100
# Each with the number of files that it changes.
COMMANDS = {"true": 0, "date +%N > result.txt": 1, "touch 0/*": FILES // FOLDERS}


def _fill(workspace: Path) -> None:
    for index in range(FILES):
        file = workspace / str(index % FOLDERS) / f"sample-{index}.txt"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"{index}\n" * 200)


def _bare(script: str, runner: Runner) -> float:
    began = time.perf_counter()
    subprocess.run(shell(script), cwd=runner.workspace, env=runner.env, check=True, capture_output=True)
    return time.perf_counter() - began


async def _recorded(script: str, recorder: Recorder) -> float:
    began, command = time.perf_counter(), Command(tool="shell", command=script)
    await recorder.run(command, Request(kind="shell", argv=[script]))
    if command.exit_code != 0 or len(command.files) != COMMANDS[script]:
        raise HackError(
            f"`{script}` ended with {command.exit_code}, and {len(command.files)} changes were seen."
        )
    return time.perf_counter() - began


async def measure(postgres: Postgres, folder: Path) -> Table:
    columns = ["Command", "Files changed", "Bare", "Recorded", "Added", "Target"]
    table = Table(f"Recording a sandbox command among {FILES:,} files", columns)
    runner, clock = Runner(folder), Clock()
    _fill(runner.workspace)
    async with grantry(postgres, folder, "http://127.0.0.1:1", replicas=1, purses=0) as ours:
        run, token = await add_sandbox(ours.pool, {}, scope="agent")
        await ours.pool.execute(
            """with attempt as (insert into attempts (job, run_id, stage, number, seconds, gpus)
                                values ('job', $1, 'agent', 1, 600, 0) returning id)
               update tokens set attempt_id = attempt.id from attempt""",
            run,
        )
        with runner.serving():
            async with connect(ours.replicas[0].url, token) as gateway:
                tracker = ChangeTracker(runner.workspace, runner.state)
                recorder = Recorder(gateway, Sandbox(clock, runner.port), tracker, clock)
                for script, changed in COMMANDS.items():
                    pairs = [
                        (await asyncio.to_thread(_bare, script, runner), await _recorded(script, recorder))
                        for _ in range(ROUNDS)
                    ]
                    bare, recorded = (1000 * median(column) for column in zip(*pairs, strict=True))
                    table.add(
                        *(f"`{script}`", str(changed)),
                        *(f"{figure:.1f} ms" for figure in (bare, recorded, recorded - bare)),
                        target=f"under {MOST_MILLISECONDS} ms",
                        met=recorded - bare < MOST_MILLISECONDS,
                    )
    return table
