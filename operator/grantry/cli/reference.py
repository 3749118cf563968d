"""The plugin's help, as the Markdown of docs/cli.md."""

from collections.abc import Iterator

import click

from grantry.cli.main import plugin


def _sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=110, max_content_width=110)
    yield f"{'##' if parent else '#'} {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for verb in command.list_commands(context):
            if found := command.get_command(context, verb):
                yield from _sections(found, verb, context)


def render() -> str:
    return "\n".join(_sections(plugin, "kubectl grantry", None))
