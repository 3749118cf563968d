"""`kubectl grantry task check`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from grantry.api.city import City
from grantry.api.grant import GrantSpec, RunTemplate
from grantry.api.run import Result
from grantry.api.task import TaskSpec
from grantry.api.work import Agent, Limits
from grantry.cli.amounts import amount
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, note, say, table
from grantry.cli.session import Session
from grantry.cli.verbs.task.folders import leaks, read_folder, uploaded
from grantry.cli.verbs.task.options import FOLDER, payer_option
from grantry.cli.verbs.task.trial import try_out
from grantry.money.amounts import dollars
from grantry.protocol.json import Json
from grantry.protocol.outcomes import Grading
from grantry.protocol.scratch import NOT_WRITTEN

_SHOWN_CHARACTERS = 4000


def _print_grading(spec: TaskSpec, result: Result, grading: Grading) -> None:
    metrics = [metric for subtask in spec.subtasks for metric in subtask.metrics]
    table(
        ("SUB-TASK", "METRIC", "VALUE", "BASELINE", "REFERENCE"),
        (
            (found.subtask, found.name, found.value, metric.baseline, metric.reference)
            for found, metric in zip(result.metrics, metrics, strict=True)
        ),
    )
    output = "" if grading.output is None else json.dumps(grading.output)[:_SHOWN_CHARACTERS]
    for title, text in (("The grader's JSON", output), ("Its log", grading.log[-_SHOWN_CHARACTERS:])):
        if text:
            say(f"\n{title}:")
            say(text.rstrip(), indent=2)
    say(f"\nScore {result.normalized:.4f}, completion {result.completion:.0%}. {grading.problem}".rstrip())


def _grading_faults(result: Result, grading: Grading, *, untouched: bool) -> Iterator[str]:
    nothing_yet = untouched and grading.problem.endswith(f"$RESULT {NOT_WRITTEN}.")
    if grading.problem and not nothing_yet:
        yield grading.problem
    if untouched and result.improved:
        yield "The starter files beat the baseline as they are."


@click.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@click.option("--leaks-only", is_flag=True, help="Do not run the grader. Needs no cluster.")
@click.option("--allow", "allowed", multiple=True, metavar="TEXT", help="Pass over leaks reported with TEXT.")
@click.option("--run", "script", metavar="COMMAND", help="A shell command to run before grading.")
@click.option("--duration", default="10m", show_default=True, help="The most that --run may take.")
@click.option("--gpus", default=0, help="GPUs for the setup and --run.")
@click.option("--disk", metavar="SIZE", help="The size of the volume. Default: the chart's.")
@click.option(
    "--budget", type=amount, default="5", show_default=True, metavar="DOLLARS", help="The most to spend."
)
@payer_option
@with_session()
def check(
    session: Session,
    folder: Path,
    leaks_only: bool,
    allowed: tuple[str, ...],
    script: str | None,
    budget: int,
    city: str | None,
    **limits: Any,
) -> None:
    """Look for leaks of withheld material, and grade the starter files in the cluster.

    The grading is a short run, paid by the city and deleted afterwards. It changes no pushed task.
    Exits with 1 if something leaks, the grader fails, or the untouched starter files beat the baseline.
    """
    task = read_folder(folder)
    found = [leak for leak in leaks(task) if not any(text in leak for text in allowed)]
    if task.spec.files and task.starter is None:
        note("The starter files are not in the folder, so they were not searched for leaks.")
    report: Json = {"leaks": found}
    faults = found.copy()
    try:
        if not leaks_only:
            agent = Agent(type="Command", command=["sh", "-c", script or "true"])
            template = RunTemplate(limits=Limits(model_budget=0, **limits), agent=agent)
            grant = GrantSpec(
                city=session.get(City, city).name, budget=dollars(budget), run_template=template
            )
            result, grading = try_out(session, uploaded(session, task), grant)
            report |= {"result": result, "grading": grading}
            faults += _grading_faults(result, grading, untouched=not script)
            if not session.json:
                _print_grading(task.spec, result, grading)
    except PluginError as error:
        faults.append(error.message)
    if session.json:
        emit(report)
    if faults:
        raise PluginError("\n  ".join([f"{folder} is not ready:", *faults]))
    if not session.json:
        say("No leak was found.")
