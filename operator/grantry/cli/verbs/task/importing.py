"""`kubectl grantry task import`."""

import re
import tempfile
from pathlib import Path
from typing import Any

import click

from grantry.api.city import City
from grantry.api.grant import Grant, GrantSpec
from grantry.api.work import Agent
from grantry.cli.amounts import amount
from grantry.cli.documents import write_yaml
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, note, say
from grantry.cli.session import Session, manifest
from grantry.cli.verbs.task import researchgym
from grantry.cli.verbs.task.folders import leaks, read_folder
from grantry.cli.verbs.task.options import FOLDER, NEW_FOLDER, payer_option
from grantry.cli.verbs.task.push import push_all
from grantry.money.amounts import dollars
from grantry.protocol.json import Json


def _grants(tasks: list[str], experiment: str, **spec: Any) -> list[Json]:
    grants = []
    for task in tasks:
        grant = GrantSpec(task=task, experiment=experiment, runs=researchgym.RUNS, **spec)
        given = grant.model_dump(exclude_unset=True, exclude_none=True)
        grants.append(manifest(Grant, {"name": f"{experiment}-{task}"}, given))
    return grants


def _converted(sources: tuple[Path, ...], parent: Path, image: str | None, setup: bool) -> list[Path]:
    """`tasks/test/*` also matches folders that are no tasks, so among several those are passed over."""
    chosen = [source for source in sources if (source / researchgym.DESCRIPTION).exists()] or sources[:1]
    for source in sorted({*sources} - {*chosen}):
        note(f"Skipped {source}: it has no {researchgym.DESCRIPTION}.")
    return [researchgym.convert(source, parent, image, setup) for source in chosen]


@click.command("import")
@click.argument("sources", nargs=-1, required=True, type=FOLDER, metavar="DIR...")
@click.option("--to", type=NEW_FOLDER, help="Write task folders here, to edit or check, and push nothing.")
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
@click.option(
    "--budget",
    type=amount,
    default="300",
    show_default=True,
    metavar="DOLLARS",
    help="For each task's three runs.",
)
@payer_option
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
    budget: int,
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
                city=session.name(City, city),
                budget=dollars(budget),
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
            push_all(session, tasks)
        elif session.json:
            emit(list(map(str, folders)))
        else:
            for folder in folders:
                to_do = " Fill in the sub-tasks in its task.yaml." if folder.name in unknown else ""
                say(f"Wrote {folder}.{to_do}")
