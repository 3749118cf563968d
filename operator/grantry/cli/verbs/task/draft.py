"""`kubectl grantry task draft`."""

import os
from pathlib import Path

import click

from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, say
from grantry.cli.session import Session
from grantry.cli.verbs.task.options import NEW_FOLDER


@click.command()
@click.argument(
    "papers",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="PAPER...",
)
@click.option("--model", required=True, metavar="NAME", help="A model of your own provider.")
@click.option("--to", type=NEW_FOLDER, default=".", help="Where the folders go. Default: here.")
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
