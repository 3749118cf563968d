"""`kubectl grantry ledger`."""

from collections.abc import Iterator
from decimal import Decimal

import click

from grantry.api.city import City
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, say, table, write_csv
from grantry.cli.session import Session
from grantry.money.amounts import dollars, printed
from grantry.protocol.statements import JOURNAL_PATH, STATEMENT_PATH, JournalEntry, Statement

_TEXTS = ("call", "grant", "run", "errand", "purse", "lab", "title", "detail")
_AMOUNTS = ("pool", "available", "limit", "reserved", "spent")


def _journal(session: Session, city: str) -> Iterator[JournalEntry]:
    after: dict[str, int] = {}
    while page := session.clerk.get(JOURNAL_PATH.format(city=city), list[JournalEntry], **after):
        yield from page
        after = {"account": page[-1].account, "entry": page[-1].id}


def _row(entry: JournalEntry) -> tuple[object, ...]:
    texts = (getattr(entry, name) for name in _TEXTS)
    return entry.id, entry.at.isoformat(), entry.kind, Decimal(entry.amount).scaleb(-6), *texts


def _in_dollars(fields: dict[str, object]) -> dict[str, object]:
    return {k: dollars(v) if k in _AMOUNTS and isinstance(v, int) else v for k, v in fields.items()}


def _equation(name: str, parts: dict[str, int]) -> str:
    terms = " + ".join(f"{part} {printed(amount)}" for part, amount in parts.items())
    return f"{name} {printed(sum(parts.values()))} = {terms or 'nothing'}"


def _print(statement: Statement) -> None:
    table(
        ("ACCOUNT", "STATE", "LIMIT", "RESERVED", "SPENT"),
        (
            (
                "  " * each.depth + (each.name if each.kind == "purse" else f"{each.kind} {each.name}"),
                each.state,
                *map(printed, (each.limit, each.reserved, each.spent)),
            )
            for each in statement.accounts
        ),
    )
    say()
    say(_equation("pool", statement.model_dump(include={"available", "reserved", "spent"})))
    say(_equation("journal", statement.charges))
    if not statement.faults:
        say("The ledger balances to the micro-dollar.")


@click.command()
@click.argument("city", required=False)
@click.option("--depth", type=click.IntRange(0, 9), help="Levels of accounts below the city. Default: all.")
@with_session(formats=("csv",))
def command(session: Session, city: str | None, depth: int | None) -> None:
    """Show a city's accounts, and check them against the journal. Exits with 1 if they do not balance.

    With -o csv, print the journal itself, one row for each charge or change of a limit. The rows whose
    kind is not `limit` add up to what was spent. A deleted city's ledger can still be read by its name.
    """
    city = session.name(City, city)
    if session.output == "csv":
        write_csv(("entry", "at", "kind", "dollars", *_TEXTS), map(_row, _journal(session, city)))
        return
    statement = session.clerk.get(STATEMENT_PATH.format(city=city), Statement, depth=depth)
    if session.json:
        charges = {kind: dollars(amount) for kind, amount in statement.charges.items()}
        accounts = [_in_dollars(each.to_json()) for each in statement.accounts]
        emit(_in_dollars(statement.to_json()) | {"charges": charges, "accounts": accounts})
    else:
        _print(statement)
    if statement.faults:
        raise PluginError("\n  ".join(["The ledger does not balance. Tell the admin:", *statement.faults]))
