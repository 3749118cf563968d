"""Grades a task's starter files in the cluster, as a run of its own that is deleted afterwards."""

import secrets
import time

from grantry.api.grant import Grant, GrantSpec
from grantry.api.run import ResearchRun, Result
from grantry.api.task import ResearchTask, TaskSpec
from grantry.cli.errors import PluginError
from grantry.cli.output import note
from grantry.cli.session import Session
from grantry.protocol.outcomes import Grading
from grantry.protocol.scores import GRADING_PATH


def _await_result(session: Session, name: str) -> Result:
    said = ""
    while True:
        run = session.find(ResearchRun, f"{name}-0")
        if run and run.status.result:
            return run.status.result
        found = run or session.get(Grant, name)
        if (run and run.finished) or any(each.type == "Stalled" for each in found.status.conditions):
            raise PluginError(f"The starter files were not graded. {found.message}")
        if found.message and found.message != said:
            note(said := found.message)
        time.sleep(1)


def try_out(session: Session, task: TaskSpec, grant: GrantSpec) -> tuple[Result, Grading]:
    name = f"check-{secrets.token_hex(4)}"
    with (
        session.temporary(ResearchTask, name, task),
        session.temporary(Grant, name, grant.model_copy(update={"task": name})),
    ):
        result = _await_result(session, name)
        return result, session.clerk.get(GRADING_PATH.format(run=f"{name}-0"), Grading)
