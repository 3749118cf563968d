"""How a verb fails: with the cause and the next step, on stderr, and exit status 1."""

import click


class PluginError(click.ClickException):
    def format_message(self) -> str:
        from grantry.cli.output import plain  # late, as `--help` has no use for it

        return plain(self.message)
