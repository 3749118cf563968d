"""Dollars in the API, whole micro-dollars everywhere else."""

from decimal import Decimal

MICRO = 1_000_000


def micros(amount: float) -> int:
    """Dust rounds down, but a float's own error is no dust: 0.1 + 0.7, which falls short, is 800,000."""
    return int(Decimal(repr(round(amount, 9))) * MICRO)


def dollars(amount: int) -> float:
    return amount / MICRO


def printed(amount: int) -> str:
    """Exact, with no trailing zeros past the cents: $1,200.50, $0.000125."""
    whole, fraction = divmod(abs(amount), MICRO)
    return f"{'-' if amount < 0 else ''}${whole:,}.{f'{fraction:06}'.rstrip('0'):0<2}"
