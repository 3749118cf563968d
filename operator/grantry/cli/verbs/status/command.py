"""`kubectl grantry status`."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import click

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun
from grantry.cli.options import with_session
from grantry.cli.output import emit, one_line
from grantry.cli.session import Session
from grantry.cli.verbs.status.following import Selection, changes, fill
from grantry.cli.verbs.status.overview import Overview
from grantry.kube.wire import ApiError

# Runs that passed and grants that have settled are most of a city's history, and are only counted.
_SELECTIONS = (
    (City, ""),
    (Lab, "status.phase!=Active"),
    (Call, ""),
    (Grant, "status.phase!=Settled"),
    (ResearchRun, "status.verdict!=PASS"),
)


def _count_runs(session: Session) -> int:
    page = next(session.pages(ResearchRun, limit=1))
    count: int = len(page["items"]) + page["metadata"].get("remainingItemCount", 0)
    return count


def _overview(session: Session, selections: Sequence[Selection], all_runs: int) -> Overview:
    def age(each: Resource) -> tuple[datetime, str]:
        return each.metadata.creation_timestamp or datetime.now(UTC), each.name

    found = [each for selection in selections for each in sorted(selection.found, key=age, reverse=True)]
    return Overview(found, all_runs, session)


def _redraw(lines: list[str]) -> None:
    """In place, with the terminal's wrapping off meanwhile, so that nothing scrolls."""
    shown = lines[: shutil.get_terminal_size().lines - 1]
    click.echo("\x1b[?7l\x1b[H" + "".join(f"\x1b[2K{line}\n" for line in shown) + "\x1b[J\x1b[?7h", nl=False)


def _watch(session: Session, selections: Sequence[Selection]) -> None:
    last: object = None
    all_runs = 0
    if sys.stdout.isatty() and not session.json:
        click.clear()
    for _ in changes(selections):
        with suppress(ApiError):  # the selections report an outage
            all_runs = _count_runs(session)
        overview = _overview(session, selections, all_runs)
        outage = next((one_line(str(each.outage)) for each in selections if each.outage), None)
        body = [] if session.json else list(overview.lines())
        shown = overview.to_json() | {"outage": outage} if session.json else [outage, *body]
        if shown == last:
            continue
        last = shown
        if session.json:
            emit(shown, indent=None)
            continue
        heading = (
            f"Out of date. {outage}" if outage else f"Last change {datetime.now().astimezone():%H:%M:%S}"
        )
        lines = [heading, "", *body]
        if sys.stdout.isatty():
            _redraw(lines)
        else:
            click.echo("\n".join([*lines, ""]))


@click.command()
@click.option(
    "-w", "--watch", is_flag=True, help="Keep it up to date until Ctrl-C. With -o json, a line a change."
)
@with_session(everywhere=True)
def command(session: Session, watch: bool) -> None:
    """Show each city's credit, its calls, the runs under way, and whatever needs you."""
    all_runs = _count_runs(session)  # also signs in, once, before the threads do
    selections = [Selection(session, kind, where) for kind, where in _SELECTIONS]
    fill(selections)
    if watch:
        _watch(session, selections)
    elif session.json:
        emit(_overview(session, selections, all_runs).to_json())
    else:
        click.echo("\n".join(_overview(session, selections, all_runs).lines()))
