"""Grades a task's starter files in the cluster, as a run of its own that is deleted afterwards."""

import secrets
import time
from contextlib import ExitStack

from grantry.api.grant import Grant, GrantSpec
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun, Result
from grantry.api.task import ResearchTask, TaskSpec
from grantry.cli.errors import PluginError
from grantry.cli.output import note
from grantry.cli.session import Session
from grantry.protocol.outcomes import Grading
from grantry.protocol.scores import GRADING_PATH

_POLL_SECONDS = 1


def _state(resource: Resource) -> tuple[str, bool]:
    """What it waits for, and whether waiting is of no use."""
    conditions = {each.type: each for each in resource.status.conditions}
    return conditions["Ready"].message if "Ready" in conditions else "", "Stalled" in conditions


def _await_result(session: Session, name: str) -> Result:
    said = ""
    while True:
        run = session.find(ResearchRun, f"{name}-0")
        if run and run.status.result:
            return run.status.result
        message, stalled = _state(run or session.get(Grant, name))
        if stalled:
            raise PluginError(f"The starter files were not graded. {message}")
        if message and message != said:
            note(said := message)
        time.sleep(_POLL_SECONDS)


def try_out(session: Session, task: TaskSpec, grant: GrantSpec) -> tuple[Result, Grading]:
    name = f"check-{secrets.token_hex(4)}"
    with ExitStack() as made:
        for kind, spec in ((ResearchTask, task), (Grant, grant.model_copy(update={"task": name}))):
            session.apply(kind, {"metadata": {"name": name}, "spec": spec.to_json()})
            made.callback(session.delete, kind, name)
        result = _await_result(session, name)
        return result, session.clerk.get(GRADING_PATH.format(run=f"{name}-0"), Grading)
