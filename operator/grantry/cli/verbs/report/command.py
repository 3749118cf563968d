"""`kubectl grantry report`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.cli.entrants import entrants
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, say
from grantry.cli.session import Session
from grantry.cli.verbs.report.page import Edition, render
from grantry.protocol.report import REPORT_PATH, Report
from grantry.scoring.trials import MAX_TRIALS, trials


def _edition(session: Session, city: str | None, call: str | None) -> Edition:
    if call:
        asked = session.get(Call, call)
        call, city = asked.name, city or asked.spec.city
    city = session.name(City, city)
    report = session.clerk.get(REPORT_PATH.format(city=city), Report, call=call)
    grants = session.list(Grant, call=call) if call else session.list(Grant)
    scored = {each.name: each for each in grants if each.spec.task and each.spec.city == city}
    on_tasks = trials(entrants(session, scored)) if scored else []
    standing = session.find(City, city)
    return Edition(
        **dict(report),
        namespace=session.namespace,
        written_at=datetime.now(UTC).replace(microsecond=0),
        direction=standing.spec.direction if standing else None,
        trials=on_tasks[:MAX_TRIALS],
        all_trials=len(on_tasks),
    )


@click.command()
@click.argument("city", required=False)
@click.option("--call", metavar="NAME", help="Report on this call alone, with more of its ranking.")
@click.option(
    "-f",
    "--file",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Where to write it, or - for stdout. Default: NAME-report.html.",
)
@with_session()
def command(session: Session, city: str | None, call: str | None, file: Path | None) -> None:
    """Write a city's spending, rankings, judges, results and papers as one HTML file.

    The file has no script, loads nothing, and leaves out tasks' references, hints and block lists, so it can
    be forwarded. With -o json, print its data instead. Exits with 1 if the ledger does not balance.
    """
    if session.json and file:
        raise click.UsageError("-o json prints the data: redirect it in place of --file.")
    edition = _edition(session, city, call)
    if session.json:
        emit(edition)
    elif file == Path("-"):
        click.echo(render(edition).encode(), nl=False)
    else:
        file = file or Path(f"{edition.call or edition.city}-report.html")
        file.write_text(render(edition), encoding="utf-8")
        say(f"Wrote {file}.")
    if edition.balance.faults:
        raise PluginError(
            "The ledger does not balance, and the report says so. See `kubectl grantry ledger`."
        )
