"""What a model's tokens cost: from the chart's price, or else from the genai-prices library."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from grantry.api.settings import ModelSettings, TokenPrices
from grantry.money.amounts import MICRO

PER = 1_000_000  # rates are micro-dollars for this many tokens

# What providers that bill cache writes ask for them, for a price that leaves them out.
_WRITE_OVER_INPUT = Decimal("1.25")
_LONG_WRITE_OVER_WRITE = Decimal("1.6")


class UnpricedModelError(Exception):
    def __init__(self, model: ModelSettings) -> None:
        super().__init__(
            f"the model {model.model} has no known price: an admin must give it"
            " `price: {input: ..., output: ...}` (dollars per million tokens) in the chart's `models`"
        )


class Tokens(NamedTuple):
    """A number for each kind of token. No token is of two kinds, and reasoning is output."""

    input: int = 0
    cached: int = 0
    cache_write: int = 0
    long_cache_write: int = 0
    output: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cached + self.cache_write + self.long_cache_write


@dataclass(frozen=True, slots=True)
class Quote:
    """The most that one request can cost, as a function of the output allowed."""

    prompt: int  # in millionths of a micro-dollar
    output_rate: int

    def cost(self, output: int) -> int:
        return -(-(self.prompt + output * self.output_rate) // PER)

    def affordable_output(self, amount: int, wanted: int) -> int:
        if not self.output_rate:
            return wanted
        return min(wanted, (amount * PER - self.prompt) // self.output_rate)


@dataclass(frozen=True, slots=True)
class Tariff:
    tiers: tuple[tuple[int, Tokens], ...]
    """Rates, each for the whole of a request whose prompt has at least so many tokens; the first has 0."""
    context_window: int | None = None

    def _reached(self, prompt: int) -> list[Tokens]:
        return [rates for start, rates in self.tiers if prompt >= start]

    def cost(self, usage: Tokens) -> int:
        """Micro-dollars, rounded up."""
        return -(-int(math.sumprod(usage, self._reached(usage.prompt)[-1])) // PER)

    def quote(self, prompt: int, *, long_cache: bool = False) -> Quote:
        """For any prompt of up to `prompt` tokens, however the provider's cache treats it."""
        rate = output_rate = 0
        for rates in self._reached(prompt):
            rate = max(
                rate, rates.input, rates.cached, rates.cache_write, long_cache * rates.long_cache_write
            )
            output_rate = max(output_rate, rates.output)
        return Quote(prompt * rate, output_rate)


def _rates(
    plain: Decimal, cached: Decimal | None, write: Decimal, long_write: Decimal | None, output: Decimal
) -> Tokens:
    cached = plain if cached is None else cached
    long_write = write * _LONG_WRITE_OVER_WRITE if long_write is None else long_write
    return Tokens(*(math.ceil(price * MICRO) for price in (plain, cached, write, long_write, output)))


def _from_chart(price: TokenPrices) -> Tokens:
    typed = {name: Decimal(repr(amount)) for name, amount in price if amount is not None}
    write = typed.get("cache_write", typed["input"] * _WRITE_OVER_INPUT)
    return _rates(typed["input"], typed.get("cached_input"), write, None, typed["output"])


def _from_library(model: ModelSettings, at: datetime) -> Tariff:
    # Its table takes tens of megabytes, which an installation that sets its own prices is spared.
    from genai_prices.data_snapshot import get_snapshot
    from genai_prices.types import TieredPrices

    library = get_snapshot()
    try:
        # Behind an address that the library does not know, a model costs what its maker charges.
        try:
            provider = library.find_provider(None, None, model.base_url)
        except LookupError:
            provider = library.find_provider(model.model.lower(), None, None)
        _, known = library.find_provider_model(model.model, provider, None, None)
    except LookupError:
        raise UnpricedModelError(model) from None
    prices = known.get_prices(at)

    def price(kind: str, prompt: int) -> Decimal | None:
        listed: Decimal | TieredPrices | None = getattr(prices, f"{kind}_mtok")
        if isinstance(listed, TieredPrices):
            return [listed.base, *(tier.price for tier in listed.tiers if prompt > tier.start)][-1]
        return listed

    def rates(prompt: int) -> Tokens:
        plain, output = price("input", prompt), price("output", prompt)
        # A fee for each request, or a separate one for reasoning, is more than a hold would cover.
        if plain is None or output is None or prices.requests_kcount or prices.output_reasoning_mtok:
            raise UnpricedModelError(model)
        write = price("cache_write", prompt) or plain
        return _rates(plain, price("cache_read", prompt), write, price("cache_write_1h", prompt), output)

    tiered = [each for each in vars(prices).values() if isinstance(each, TieredPrices)]
    starts = sorted({0} | {tier.start + 1 for each in tiered for tier in each.tiers})
    return Tariff(
        tuple((start, rates(start)) for start in starts), model.context_window or known.context_window
    )


def tariff_for(model: ModelSettings, at: datetime | None = None) -> Tariff:
    if model.price:
        return Tariff(((0, _from_chart(model.price)),), model.context_window)
    return _from_library(model, at or datetime.now(UTC))
