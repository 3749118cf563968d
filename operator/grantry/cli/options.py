"""The options that verbs share. Those that all take may come before or after the verb's name."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

type Verb = Callable[..., Any]

_GIVEN = "grantry.options"

city_option = click.option("--city", metavar="NAME", help="Default: the namespace's only one.")


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    if value:
        context.meta.setdefault(_GIVEN, {})[option.name] = value


def shared_options[F: Verb](
    function: F, *, everywhere: bool = True, formats: tuple[str, ...] = ("csv",)
) -> F:
    """Put it on a group of verbs too."""
    options: list[tuple[tuple[str, ...], dict[str, Any]]] = [
        (("-n", "--namespace"), {"metavar": "NAME", "help": "Default: the context's."}),
        (("-A", "--all-namespaces"), {"is_flag": True, "help": "Every namespace.", "hidden": not everywhere}),
        (("--context",), {"metavar": "NAME", "help": "A context of the kubeconfig."}),
        (("--kubeconfig",), {"metavar": "FILE", "help": "Default: $KUBECONFIG, or ~/.kube/config."}),
        (("-o", "--output"), {"metavar": "|".join(("json", *formats)), "help": "Default: text."}),
    ]
    for names, settings in reversed(options):
        function = click.option(*names, expose_value=False, callback=_remember, **settings)(function)
    return function


def with_session(*, everywhere: bool = False, formats: tuple[str, ...] = ()) -> Callable[[Verb], Verb]:
    """Adds the shared options, and passes a Session first. `everywhere` allows -A; `formats` join json."""

    def decorate(function: Verb) -> Verb:
        @wraps(function)
        def run(**arguments: Any) -> Any:
            from grantry.cli.session import Session  # late, as `--help` has no use for it

            given = click.get_current_context().meta.get(_GIVEN, {})
            if given.get("all_namespaces") and not everywhere:
                raise click.UsageError("This verb works in one namespace: give -n in place of -A.")
            if given.get("output", "json") not in ("json", *formats):
                raise click.UsageError(f"-o takes {' or '.join(('json', *formats))}.")
            return function(Session(**given), **arguments)

        return shared_options(run, everywhere=everywhere, formats=formats)

    return decorate
