"""Dollars on the command line."""

import re
from decimal import Decimal

import click

from grantry.money.amounts import MICRO

# A comma only between thousands: to some, 1,5 is one and a half.
_AMOUNT = re.compile(r"[-+]?\$?([0-9]{1,10}|[1-9][0-9]{0,2}(,[0-9]{3}){1,3})(\.[0-9]{1,6})?")


def amount(text: str) -> int:
    """A click type that gives micro-dollars."""
    if not _AMOUNT.fullmatch(text := str(text).strip()):
        raise click.BadParameter(f"{text!r} is not an amount of dollars, such as 250 or 1,200.50.")
    return int(Decimal(re.sub("[$,]", "", text)) * MICRO)
