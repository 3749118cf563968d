"""Options that several of `task`'s verbs take."""

from pathlib import Path

import click

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
payer_option = click.option(
    "--city", metavar="NAME", help="The city that pays. Default: the namespace's only one."
)
