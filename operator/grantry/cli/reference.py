"""The plugin's help, as the Markdown of docs/cli.md."""

from collections.abc import Iterator
from copy import copy

import click

from grantry.cli.main import plugin

_LISTED_ONCE = ("namespace", "context", "kubeconfig")


def _abridged(verb: click.Command) -> click.Command:
    """Without the options that are the same for every verb."""
    verb = copy(verb)
    verb.params = [each for each in verb.params if each.name not in _LISTED_ONCE]
    verb.add_help_option = False
    return verb


def _sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=110, max_content_width=110)
    yield f"{'##' if parent else '#'} {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for verb in command.list_commands(context):
            if found := command.get_command(context, verb):
                yield from _sections(_abridged(found), verb, context)


def render() -> str:
    return "\n".join(_sections(plugin, "kubectl grantry", None))
