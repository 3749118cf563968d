"""What the gateway needs to know about a model API."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from grantry.gateway.apis.rules import PRICED_APART, STORED, Rule, fields, flag, one_of, refused, text
from grantry.money.tariffs import Tokens
from grantry.protocol.json import Json

type Vendor = Literal["openai", "anthropic", "compatible"]

MOST_TOKENS = 10**8  # far above any model's, and small enough for any price to fit the ledger

# What reading a provider's JSON raises when it is not of the promised shape.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)


class Assembly(ABC):
    """Puts a stream's events together into the answer that would have come without streaming."""

    finished = False  # the provider ended the answer, well or badly

    def __init__(self, options: Json) -> None:  # noqa: B027
        """`options` are the request's fields, as the client sent them."""

    @abstractmethod
    def add(self, event: Json) -> bool:
        """Says whether the client is to see the event."""

    @abstractmethod
    def answer(self) -> Json:
        """Has a `usage` only if that is final."""


@dataclass(frozen=True)
class Api:
    name: str
    path: str
    conversation: str  # the field that grows from one request to the next
    rule: Rule
    output_fields: tuple[str, ...]  # where a client may limit the output, by precedence
    image_tokens: int  # the most that one image counts for
    adapt: Callable[[Json, Vendor, int, int], None]
    """Edits the options for the provider, given the purse and the most output tokens."""
    usage: Callable[[Json], Tokens]
    assembly: type[Assembly]


def reported_usage(api: Api, answer: Any) -> Tokens | None:
    """None unless the provider gave a count that can be believed."""
    try:
        usage = api.usage(answer["usage"])
    except MISSHAPEN:
        return None
    return usage if any(usage) and all(type(n) is int and 0 <= n <= MOST_TOKENS for n in usage) else None


def openai_usage(usage: Json, prompt_name: str, output_name: str) -> Tokens:
    """Cached and written tokens are parts of the prompt's count, and reasoning is part of the output's."""
    prompt, details = usage[prompt_name], usage.get(f"{prompt_name}_details") or {}
    cached, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    # Some compatible servers count reasoning only in the total.
    output = max(usage[output_name], (usage.get("total_tokens") or 0) - prompt)
    return Tokens(prompt - cached - written, cached, written, 0, output)


cache_breakpoint = fields("mode", ttl=one_of("30m", because=PRICED_APART))

# Fields that Chat Completions and Responses share.
OPENAI_FREE = "metadata parallel_tool_calls safety_identifier temperature top_logprobs top_p user"
OPENAI_RULED: dict[str, Any] = {
    "model": text,
    "stream": flag,
    "prompt_cache_key": text,
    "prompt_cache_options": refused(PRICED_APART),
    "prompt_cache_retention": one_of("in_memory", "in-memory", because=PRICED_APART),
    "service_tier": one_of("auto", "default", because="other tiers have other prices"),
    "store": one_of(False, because=STORED),
}


def adapt_for_openai(options: Json, vendor: Vendor, purse_id: int) -> None:
    options.pop("service_tier", None)
    if vendor == "openai":
        options["service_tier"] = "default"  # left out, it follows the project's setting
    if key := options.get("prompt_cache_key"):
        options["prompt_cache_key"] = hashlib.sha256(f"{purse_id} {key}".encode()).hexdigest()
