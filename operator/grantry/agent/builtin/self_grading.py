"""Runs the task's copy of its grader, and reads the result as the real grader's will be read."""

import json
import uuid
from contextlib import suppress

from grantry.agent.clock import Clock
from grantry.agent.recorder import Recorder
from grantry.agent.sandbox import Request
from grantry.agent.texts import render
from grantry.api.task import Metric
from grantry.protocol.brief import Brief
from grantry.protocol.checks import MAX_RESULT_BYTES
from grantry.protocol.record import Command
from grantry.scoring.results import measured

READ_SECONDS = 10


async def grade(recorder: Recorder, brief: Brief, command: Command, clock: Clock, seconds: float) -> None:
    """Adds the sub-tasks' metrics to the command's output. The brief holds no reference."""
    env = {"RESULT": f"/tmp/result-{uuid.uuid4().hex}.json"}
    await recorder.execute(
        command, Request(kind="shell", argv=[command.command], env=env), clock, seconds=seconds
    )
    if command.interruption:
        return
    result = bytearray()
    take = Request(kind="shell", argv=[f'head -c {MAX_RESULT_BYTES} "$RESULT"; rm -f "$RESULT"'], env=env)
    with suppress(TimeoutError):  # the command has run, so it must still be recorded
        await recorder.sandbox.run(
            take, lambda chunk: result.extend(chunk[: MAX_RESULT_BYTES - len(result)]), READ_SECONDS, clock
        )
    try:
        output = json.loads(result)
    except (ValueError, RecursionError):
        metrics = []
    else:
        metrics = [
            (subtask, metric, measured(Metric(name=metric.name, path=metric.path), output))
            for subtask in brief.subtasks
            for metric in subtask.metrics
            if metric.path
        ]
    command.output += "\n" + render("graded", metrics=metrics)
