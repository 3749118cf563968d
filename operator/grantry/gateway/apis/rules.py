"""Building blocks for allow-lists over JSON. A null is the same as a field left out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Findings:
    """What in a request costs more, or less, than its size shows."""

    images: int = 0
    documents: int = 0
    encoded_bytes: int = 0
    has_tools: bool = False
    long_cache: bool = False


class ForbiddenError(Exception):
    def __init__(self, reason: str, *path: str | int) -> None:
        super().__init__(reason)
        self.path = list(path)

    @property
    def field(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in self.path)
        return "".join(steps).removeprefix(".")


MOST_ITEMS = 100_000

type Rule = Callable[[Any, Findings], None]

HOSTED = "only tools that the client runs are allowed: hosted ones cost extra and get round the URL rules"
STORED = "state kept by the provider is shared by all who use its key: send the whole content instead"
BY_URL = "the provider may not fetch URLs: send the content inline, in base64"
PRICED_APART = "it is priced apart from ordinary tokens"


def refused(reason: str) -> Rule:
    def check(_: Any, __: Findings) -> None:
        raise ForbiddenError(f"is not allowed: {reason}")

    return check


def one_of(*allowed: object, because: str) -> Rule:
    def check(value: Any, _: Findings) -> None:
        if value not in allowed:
            choices = " or ".join(str(each).lower() for each in allowed)
            raise ForbiddenError(f"can only be {choices}: {because}")

    return check


def flag(value: Any, _: Findings) -> None:
    if type(value) is not bool:
        raise ForbiddenError("must be true or false")


def text(value: Any, _: Findings) -> None:
    if type(value) is not str:
        raise ForbiddenError("must be a string")


def count(value: Any, _: Findings) -> None:
    if type(value) is not int or value < 1:
        raise ForbiddenError("must be a whole number above zero")


_unknown = refused("the gateway passes on only fields whose cost and reach it knows")


def fields(free: str = "", *, required: str = "", closed: bool = True, **ruled: Rule) -> Rule:
    """An object with the `free` fields, which may hold anything, and the `ruled`. If `closed`, no others."""
    rules: dict[str, Rule | None] = {**dict.fromkeys(free.split()), **ruled}
    other, needed = _unknown if closed else None, required.split()

    def check(value: Any, findings: Findings) -> None:
        if type(value) is not dict:
            raise ForbiddenError("must be an object")
        for name, item in value.items():
            rule = rules.get(name, other)
            if rule is not None and item is not None:
                try:
                    rule(item, findings)
                except ForbiddenError as error:
                    error.path.insert(0, name)
                    raise
        for name in needed:
            if value.get(name) is None:
                raise ForbiddenError("is required", name)

    return check


any_object = fields(closed=False)


def each(rule: Rule, *, or_text: bool = False) -> Rule:
    def check(value: Any, findings: Findings) -> None:
        if or_text and type(value) is str:
            return
        if type(value) is not list:
            raise ForbiddenError("must be a string or a list" if or_text else "must be a list")
        if len(value) > MOST_ITEMS:
            raise ForbiddenError(f"has over {MOST_ITEMS:,} items")
        for index, item in enumerate(value):
            try:
                rule(item, findings)
            except ForbiddenError as error:
                error.path.insert(0, index)
                raise

    return check


def by_type(rules: dict[str, Rule], *, because: str, default: str | None = None) -> Rule:
    """An object whose `type` picks its rule. Types that end in a date go by the name before it."""

    def check(value: Any, findings: Findings) -> None:
        if type(value) is not dict:
            raise ForbiddenError("must be an object")
        kind = str(value.get("type") or default)
        rule = rules.get(kind) or rules.get(kind.rstrip("0123456789"))
        if rule is None:
            raise ForbiddenError(f"cannot be {kind[:100]}: {because}", "type")
        rule(value, findings)

    return check


def or_text(rule: Rule) -> Rule:
    return lambda value, findings: None if type(value) is str else rule(value, findings)


def tool_list(tool: Rule) -> Rule:
    tools = each(tool)

    def check(value: Any, findings: Findings) -> None:
        findings.has_tools = True
        tools(value, findings)

    return check


def image_data(value: Any, findings: Findings) -> None:
    text(value, findings)
    findings.images += 1
    findings.encoded_bytes += len(value)


def image_url(value: Any, findings: Findings) -> None:
    image_data(value, findings)
    if not value.startswith("data:image/"):
        raise ForbiddenError(f"must begin with data:image/ because {BY_URL}")


def document_data(value: Any, findings: Findings) -> None:
    text(value, findings)
    # Some providers take a URL here. Plain base64 has no colon.
    if ":" in value and not value.startswith("data:"):
        raise ForbiddenError(f"is not allowed: {BY_URL}")
    findings.documents += 1
    findings.encoded_bytes += len(value)


def _cache_lifetime(value: Any, findings: Findings) -> None:
    findings.long_cache |= value != "5m"


cache_control = fields("type scope", ttl=_cache_lifetime)
