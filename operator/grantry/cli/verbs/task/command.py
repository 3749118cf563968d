"""`kubectl grantry task`."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from grantry.api.city import City
from grantry.api.grant import GrantSpec, RunTemplate
from grantry.api.resource import API_VERSION
from grantry.api.run import Result
from grantry.api.task import TaskSpec
from grantry.api.work import Agent, Limits
from grantry.cli.documents import write_yaml
from grantry.cli.errors import PluginError
from grantry.cli.options import shared_options, with_session
from grantry.cli.output import emit, note, say, table
from grantry.cli.session import Session
from grantry.cli.verbs.task import researchgym
from grantry.cli.verbs.task.folders import TaskFolder, leaks, push, read_folder, uploaded
from grantry.cli.verbs.task.trial import try_out
from grantry.protocol.json import Json
from grantry.protocol.outcomes import Grading
from grantry.protocol.scratch import NOT_WRITTEN

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
_SHOWN_CHARACTERS = 4000
_city = click.option("--city", metavar="NAME", help="The city that pays. Default: the namespace's only one.")


@click.group()
@shared_options
def command() -> None:
    """Write, check and upload research tasks.

    A task's folder holds task.yaml, a ResearchTask; starter/, which the agent begins with; and grader/,
    which it never sees.
    """


def _push_all(session: Session, tasks: list[TaskFolder]) -> None:
    names = [task.metadata.name for task in tasks]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise PluginError(f"Two of the folders name the task {twice}.")
    outcomes = {}
    for name, task in zip(names, tasks, strict=True):
        outcomes[name] = push(session, task)
        if not session.json:
            say(f"researchtask/{name} {outcomes[name]}")
    if session.json:
        emit(outcomes)


@command.command("push")
@click.argument("folders", nargs=-1, required=True, type=_FOLDER, metavar="DIR...")
@with_session()
def push_folders(session: Session, folders: tuple[Path, ...]) -> None:
    """Upload the folders' files, and apply their tasks. Grants that are funded already keep the old ones."""
    _push_all(session, [read_folder(folder) for folder in folders])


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


@command.command()
@click.argument("folder", type=_FOLDER, metavar="DIR")
@click.option("--leaks-only", is_flag=True, help="Do not run the grader. Needs no cluster.")
@click.option("--allow", "allowed", multiple=True, metavar="TEXT", help="Pass over leaks reported with TEXT.")
@click.option("--run", "script", metavar="COMMAND", help="A shell command to run before grading.")
@click.option("--duration", default="10m", show_default=True, help="The most that --run may take.")
@click.option("--gpus", default=0, help="GPUs for the setup and --run.")
@click.option("--disk", metavar="SIZE", help="The size of the volume. Default: the chart's.")
@click.option("--budget", default=5.0, show_default=True, help="The most dollars to spend.")
@_city
@with_session()
def check(
    session: Session,
    folder: Path,
    leaks_only: bool,
    allowed: tuple[str, ...],
    script: str | None,
    budget: float,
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
            grant = GrantSpec(city=session.get(City, city).name, budget=budget, run_template=template)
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


def _grants(tasks: list[str], experiment: str, **spec: Any) -> list[Json]:
    return [
        {
            "apiVersion": API_VERSION,
            "kind": "Grant",
            "metadata": {"name": f"{experiment}-{task}"},
            "spec": GrantSpec(task=task, experiment=experiment, runs=researchgym.RUNS, **spec).model_dump(
                exclude_unset=True, exclude_none=True
            ),
        }
        for task in tasks
    ]


def _converted(sources: tuple[Path, ...], parent: Path, image: str | None, setup: bool) -> list[Path]:
    """`tasks/test/*` also matches folders that are no tasks, so among several those are passed over."""
    chosen = [source for source in sources if (source / researchgym.DESCRIPTION).exists()] or sources[:1]
    for source in sorted({*sources} - {*chosen}):
        note(f"Skipped {source}: it has no {researchgym.DESCRIPTION}.")
    return [researchgym.convert(source, parent, image, setup) for source in chosen]


@command.command("import")
@click.argument("sources", nargs=-1, required=True, type=_FOLDER, metavar="DIR...")
@click.option("--to", type=_NEW_FOLDER, help="Write task folders here, to edit or check, and push nothing.")
@click.option("--image", help="The image that agents work in. Default: the chart's sandbox.")
@click.option("--setup/--no-setup", default=True, help="Whether each run installs the task's requirements.")
@click.option("--grants", type=click.Path(dir_okay=False, path_type=Path), help="Write Grants to this file.")
@click.option(
    "--agent",
    type=click.Choice(["Builtin", "ClaudeCode", "Codex"], case_sensitive=False),
    default="Builtin",
    help="The Grants' agent. Default: Builtin.",
)
@click.option("--command", "script", metavar="COMMAND", help="A shell command that is the agent instead.")
@click.option("--model", metavar="NAME", help="One of the chart's models. Default: the city's.")
@click.option("--hint", is_flag=True, help="Show the agent each task's hint.")
@click.option("--experiment", metavar="NAME", help="The scoreboard's name. Default: agent and model.")
@click.option("--budget", default=300.0, show_default=True, help="Dollars for each task's three runs.")
@_city
@with_session()
def import_tasks(
    session: Session,
    sources: tuple[Path, ...],
    to: Path | None,
    image: str | None,
    setup: bool,
    grants: Path | None,
    agent: Any,
    script: str | None,
    model: str | None,
    hint: bool,
    experiment: str | None,
    budget: float,
    city: str | None,
) -> None:
    """Import task folders from a ResearchGym checkout.

    The five tasks of its paper get that paper's sub-tasks, baselines and references. Any other needs --to,
    so that you can fill those in. With --grants, applying the file runs the paper's protocol on them.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folders = _converted(sources, to or Path(scratch), image, setup)
        unknown = [folder.name for folder in folders if folder.name not in researchgym.published()]
        if unknown and not to:
            raise PluginError(
                f"{unknown[0]} is not in the paper ({', '.join(researchgym.published())}), so its "
                "metrics are unknown. Import it with --to DIR, fill in its task.yaml, and push that."
            )
        if grants:
            program = ["sh", "-c", script] if script else None
            worker = Agent(type="Command" if script else agent, command=program, model=model)
            words = re.findall("[a-z0-9]+", f"{worker.type} {model or ''} {'hint' * hint}".lower())
            documents = _grants(
                [folder.name for folder in folders],
                experiment or "-".join(words),
                city=city or session.get(City).name,
                budget=budget,
                run_template=researchgym.run_template(worker, hint),
            )
            write_yaml(
                grants, "ResearchGym's protocol. `kubectl grantry scores` shows the results.", documents
            )
        tasks = [read_folder(folder) for folder in folders if folder.name not in unknown]
        for task in tasks:
            for leak in leaks(task):
                note(f"Possible leak in {task.metadata.name}: {leak}")
        if not to:
            _push_all(session, tasks)
        elif session.json:
            emit(list(map(str, folders)))
        else:
            for folder in folders:
                say(
                    f"Wrote {folder}." + " Fill in the sub-tasks in its task.yaml." * (folder.name in unknown)
                )


@command.command()
@click.argument(
    "papers",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="PAPER...",
)
@click.option("--model", required=True, metavar="NAME", help="A model of your own provider.")
@click.option("--to", type=_NEW_FOLDER, default=".", help="Where the folders go. Default: here.")
@click.option("--gpu-memory", default=24.0, show_default=True, help="The most GiB that a task may need.")
@click.option("--hours", default=24.0, show_default=True, help="The most hours that a task may need.")
@with_session()
def draft(
    session: Session, papers: tuple[Path, ...], model: str, to: Path, gpu_memory: float, hours: float
) -> None:
    """Draft a task from each paper (text, Markdown or PDF) that is feasible and has an objective metric.

    The paper is sent to the provider at OPENAI_BASE_URL, with OPENAI_API_KEY, at your own cost. No cluster is
    needed. Each draft withholds the method, and is for a person to review and finish.
    """
    try:
        from grantry.cli.verbs.task.drafting import Drafter
    except ModuleNotFoundError as error:
        raise PluginError(f"{error.name} is missing. Install Grantry with its `draft` extra.") from None
    if not os.environ.get("OPENAI_API_KEY"):
        raise PluginError("Set OPENAI_API_KEY and, for a provider other than OpenAI, OPENAI_BASE_URL.")
    drafts = []
    for made in map(Drafter(model, to, gpu_memory, hours).draft, papers):
        drafts.append(made)
        if made.folder and not session.json:
            say("\n  ".join([f"{made.paper}: drafted {made.folder}. Review it.", *made.doubts]))
        elif made.objections and not session.json:
            say(f"{made.paper}: makes no task, as {'; '.join(made.objections)}.")
    if session.json:
        emit(drafts)
    if errors := [f"{made.paper}: {made.error}" for made in drafts if made.error]:
        raise PluginError("\n".join(errors))
