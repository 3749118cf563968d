"""`kubectl grantry task`."""

import click

from grantry.cli.options import shared_options
from grantry.cli.verbs.task.check import check
from grantry.cli.verbs.task.draft import draft
from grantry.cli.verbs.task.importing import import_tasks
from grantry.cli.verbs.task.push import push_folders


@click.group(commands=[push_folders, check, import_tasks, draft])
@shared_options
def command() -> None:
    """Write, check and upload research tasks.

    A task's folder holds task.yaml, a ResearchTask; starter/, which the agent begins with; and grader/,
    which it never sees.
    """
