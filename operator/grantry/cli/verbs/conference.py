"""`kubectl grantry conference`."""

from datetime import UTC, datetime

import click

from grantry.api.city import City, ConferencesStatus
from grantry.cli.errors import PluginError
from grantry.cli.options import city_option, shared_options, with_session
from grantry.cli.output import emit, money, note, one_line, say, table
from grantry.cli.polling import polls
from grantry.cli.session import Session
from grantry.protocol.memory import CONFERENCES_PATH, PAGE, PROCEEDINGS_PATH, Conference, Proceedings


@click.group()
@shared_options
def command() -> None:
    """Hold a conference, or read about one."""


def _await_end(session: Session, city: str, request: str, timeout: int) -> ConferencesStatus:
    said = None
    for _ in polls(timeout):
        found = session.get(City, city)
        status = found.status.conferences
        # Another mayor's request may have replaced ours, and serves for both.
        if status and status.request in (request, found.spec.conferences.request) and not status.in_session:
            return status
        if status and status.in_session and status.message != said:
            note(said := status.message)
    raise PluginError(
        f"The conference has not ended after {timeout} s. The request stands: "
        "`kubectl grantry conference list` says what it waits for."
    )


@command.command()
@city_option
@click.option("--wait/--no-wait", default=True, help="Whether to wait for it to end. Default: wait.")
@click.option("--timeout", type=click.IntRange(0), default=600, metavar="SECONDS", help="Default: 600.")
@with_session()
def hold(session: Session, city: str | None, wait: bool, timeout: int) -> None:
    """Hold a conference now, on every cleared paper that has not been presented.

    This sets the City's conferences.request, so it takes the mayor's role. The pool pays.
    """
    before, request = session.get(City, city), datetime.now(UTC).isoformat(timespec="milliseconds")
    session.edit(City, before.name, lambda _: {"conferences": {"request": request}})
    if not wait:
        if session.json:
            emit({"request": request})
        else:
            say(f"A conference of {before.name} is requested.")
        return
    status = _await_end(session, before.name, request, timeout)
    if session.json:
        emit(status)
    elif status.held > (before.status.conferences.held if before.status.conferences else 0):
        say(f"{status.message}\n`kubectl grantry conference show {status.held}` prints the proceedings.")
    else:
        say("No cleared paper waits to be presented, so no conference was held and nothing was spent.")


@command.command("list")
@city_option
@with_session()
def list_(session: Session, city: str | None) -> None:
    """List a city's conferences, newest first, and say what the next waits for."""
    found = session.get(City, city)
    path = CONFERENCES_PATH.format(city=found.name)
    page = session.clerk.get(path, list[Conference], limit=PAGE)
    held = list(page)
    while len(page) == PAGE:
        held += (page := session.clerk.get(path, list[Conference], before=page[-1].number, limit=PAGE))
    if session.json:
        emit(held)
        return
    rows = [
        (
            each.number,
            f"{each.convened_at:%Y-%m-%d %H:%M}",
            "Request" if each.requested else "Interval",
            each.stage,
            each.papers,
            money(each.spent),
        )
        for each in held
    ]
    if rows:
        table(("NUMBER", "CONVENED (UTC)", "BY", "STAGE", "PAPERS", "SPENT"), rows)
    else:
        note(f"The city {found.name} has had no conference.")
    if status := found.status.conferences:
        note(status.message)


def _print(proceedings: Proceedings) -> None:
    conference = proceedings.conference
    say(
        f"Conference {conference.number}, {conference.convened_at:%Y-%m-%d %H:%M} UTC: {conference.stage}",
        bold=True,
    )
    say(f"Papers: {conference.papers}. Readers: {proceedings.readers}. Spent: {money(conference.spent)}.")
    for problem in conference.problems:
        say(one_line(problem))
    for each in proceedings.presentations:
        paper = each.paper
        author = f"{paper.lab}/{paper.investigator}" if paper.lab else "a Grant of the mayor's"
        say()
        say(f"{paper.name}: {one_line(paper.title)}", bold=True)
        say(
            f"By {author}. {paper.outcome}, {paper.standing if paper.cleared else 'since withdrawn'}.",
            indent=2,
        )
        say(each.talk or paper.abstract, indent=4)


@command.command()
@click.argument("number", required=False, type=click.IntRange(1, 999_999_999))
@city_option
@with_session()
def show(session: Session, number: int | None, city: str | None) -> None:
    """Print the proceedings of a conference. Default: the latest."""
    city = session.name(City, city)
    if not number:
        if not (latest := session.clerk.get(CONFERENCES_PATH.format(city=city), list[Conference], limit=1)):
            raise PluginError(f"The city {city} has had no conference. `conference hold` holds one.")
        number = latest[0].number
    path = PROCEEDINGS_PATH.format(city=city, number=number)
    proceedings = session.clerk.get(path, Proceedings, limit=PAGE)
    page = proceedings.presentations
    while len(page) == PAGE:
        page = session.clerk.get(path, Proceedings, before=page[-1].id, limit=PAGE).presentations
        proceedings.presentations += page
    if session.json:
        emit(proceedings)
    else:
        _print(proceedings)
