"""Lists the verbs and explains their errors. A verb is imported only when used, so `--help` is quick."""

import io
import signal
import sys
from importlib import import_module
from typing import Any

import click

from grantry.cli.errors import PluginError
from grantry.cli.options import shared_options

VERBS = {
    "Start": {
        "init": "Write a starter city, labs and call.",
        "doctor": "Check that the cluster can do the work.",
        "task": "Write, check and upload research tasks.",
    },
    "Watch": {
        "status": "Show the credit, the calls and the runs.",
        "why": "Say what an object waits for, or why a proposal lost.",
        "proposals": "List a call's proposals, reviews and declines.",
        "logs": "Print what a run did.",
        "ledger": "Show where the credit went.",
    },
    "Govern": {
        "pool": "Show or change a city's pool.",
        "review": "Score a proposal, as one more judge.",
        "rule": "Accept or reject a run's result.",
        "conference": "Hold a conference, or read about one.",
        "rescore": "Score a past call's proposals with another panel.",
    },
    "Learn": {
        "papers": "List, search and read the library.",
        "scores": "Show an experiment's scoreboard.",
        "investigator": "Show an investigator's record and knowledge.",
        "measures": "Measure how well the city allocates.",
        "export": "Save a run's files.",
        "report": "Write a city's report as one HTML file.",
    },
}
_ADVICE = {
    401: "Log in to the cluster again.",
    403: "Check -n and --context, or ask the admin for Grantry's mayor or viewer role.",
}


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for verbs in VERBS.values() for name in verbs]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = import_module(f"grantry.cli.verbs.{cmd_name}")
        if hasattr(module, "__path__"):
            module = import_module(f"{module.__name__}.command")
        verb: click.Command = module.command
        verb.name = cmd_name
        return verb

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, verbs in VERBS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:12}", summary) for name, summary in verbs.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise PluginError(
                f"{error.filename}: {error.strerror}." if error.filename else str(error)
            ) from None
        except Exception as error:
            raise _explained(error) from None


def _explained(error: Exception) -> Exception:
    from pydantic import ValidationError  # late, as `--help` has no use for these

    from grantry.kube.wire import ApiError
    from grantry.protocol.validation import describe

    if isinstance(error, ApiError):
        return PluginError(f"{error}\n{_ADVICE.get(error.status, '')}".strip())
    if isinstance(error, ValidationError):
        return PluginError(f"This is not a valid {error.title}: {describe(error)}")
    return error


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="grantry", message="%(version)s")
@shared_options
def plugin() -> None:
    """Govern a city of research agents."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that is not UTF-8
    plugin(prog_name="kubectl grantry")
