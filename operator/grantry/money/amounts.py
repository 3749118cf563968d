"""Dollars in the API, whole micro-dollars everywhere else."""

from decimal import Decimal

MICRO = 1_000_000


def micros(amount: float) -> int:
    """Through the decimal that the user typed, so that 0.1 is exactly 100,000. Dust rounds down."""
    return int(Decimal(repr(amount)) * MICRO)


def dollars(amount: int) -> float:
    return amount / MICRO


def printed(amount: int) -> str:
    """Exact, with no trailing zeros past the cents: $1,200.50, $0.000125."""
    whole, fraction = divmod(abs(amount), MICRO)
    return f"{'-' if amount < 0 else ''}${whole:,}.{f'{fraction:06}'.rstrip('0'):0<2}"
