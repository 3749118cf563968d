"""Dollars as people type them, and a city's credit as they read it."""

import re
from decimal import Decimal

import click

from grantry.api.city import City, CityCredit
from grantry.cli.output import money
from grantry.money.amounts import MICRO

CREDIT_HEADERS = ("CITY", "PHASE", "POOL", "AVAILABLE", "RESERVED", "SPENT")
# A comma only between thousands: to some, 1,5 is one and a half.
_AMOUNT = re.compile(r"[-+]?\$?([0-9]{1,10}|[1-9][0-9]{0,2}(,[0-9]{3}){1,3})(\.[0-9]{1,6})?")


def amount(text: str) -> int:
    """A click type that gives micro-dollars."""
    if not _AMOUNT.fullmatch(text := str(text).strip()):
        raise click.BadParameter(f"{text!r} is not an amount of dollars, such as 250 or 1,200.50.")
    return int(Decimal(re.sub("[$,]", "", text)) * MICRO)


def credit_cells(city: City) -> list[str | None]:
    """What follows the city's name."""
    return [city.phase, *(money(getattr(city.status.credit, part, None)) for part in CityCredit.model_fields)]
