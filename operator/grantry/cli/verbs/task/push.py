"""`kubectl grantry task push`."""

from pathlib import Path

import click

from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, say
from grantry.cli.session import Session
from grantry.cli.verbs.task.folders import TaskFolder, push, read_folder
from grantry.cli.verbs.task.options import FOLDER


def push_all(session: Session, tasks: list[TaskFolder]) -> None:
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


@click.command("push")
@click.argument("folders", nargs=-1, required=True, type=FOLDER, metavar="DIR...")
@with_session()
def push_folders(session: Session, folders: tuple[Path, ...]) -> None:
    """Upload the folders' files, and apply their tasks. Grants that are funded already keep the old ones."""
    push_all(session, [read_folder(folder) for folder in folders])
