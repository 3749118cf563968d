"""`kubectl grantry pool`."""

import click

from grantry.api.city import City
from grantry.api.fields import MAX_DOLLARS
from grantry.cli.amounts import CREDIT_HEADERS, amount, credit_cells
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, money, note, paragraph, say, table
from grantry.cli.session import Session
from grantry.money.amounts import dollars, micros, printed
from grantry.protocol.json import Json


@click.command()
@click.argument("city", required=False)
@click.option(
    "--set", "total", type=amount, metavar="DOLLARS", help="The new pool. What is spent counts in it."
)
@click.option(
    "--add", "more", type=amount, metavar="DOLLARS", help="Raise the pool or, with a minus, lower it."
)
@click.option("--suspend/--resume", default=None, help="Stop all spending and keep the work, or go on.")
@with_session()
def command(
    session: Session, city: str | None, total: int | None, more: int | None, suspend: bool | None
) -> None:
    """Show or change a city's pool: the most that it may ever spend.

    Below what is spent and reserved, work is suspended, newest first. It resumes when the pool is raised.
    """
    if total is not None and more is not None:
        raise click.UsageError("Give --set or --add, not both.")

    def change(now: City) -> Json:
        spec: Json = {} if suspend is None else {"suspend": suspend}
        pool = total if more is None else micros(now.spec.pool) + more
        if pool is not None and not 0 <= dollars(pool) <= MAX_DOLLARS:
            raise PluginError(f"A pool is from $0 to ${MAX_DOLLARS:,}, and this would be {printed(pool)}.")
        return spec | ({} if pool is None else {"pool": dollars(pool)})

    found = session.get(City, city)
    if (total, more, suspend) != (None, None, None):
        found = session.once_seen(session.edit(City, found.name, change))
    if not found.seen:
        note(f"The controller has yet to act on the City's spec, whose pool is {money(found.spec.pool)}.")
    if session.json:
        emit(found.to_json())
        return
    table(CREDIT_HEADERS, [(found.name, *credit_cells(found))])
    if found.message:
        say()
        paragraph(found.message)
