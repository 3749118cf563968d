"""Which URLs a run may reach."""

import re
from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from grantry.api.fields import Model, rules

# Short patterns in rules of their own, because the API server caps the cost of each over a full list.
_RULE_CHECKS = (
    ('^[!"$-~]+$', "must be ASCII with no space or '#': percent-encode other characters"),
    (
        "(?i)^(https?://)?([-a-z0-9_.]*[*]|([-a-z0-9_]+[.])+[-a-z0-9]+[.]?(:[0-9]+)?([/?]|$))",
        "must start with a host, as in example.org/path, or be a glob, as in *some*words*",
    ),
    (
        "(?i)^([^%]|%([013-9a-f][0-9a-f]|2[0-46-9a-f]))*$",
        "must use '%' only to encode another character, as in %20",
    ),
)


def _check_rule(rule: str) -> str:
    for pattern, message in _RULE_CHECKS:
        if "\n" in rule or not re.search(pattern, rule):
            raise ValueError(message)
    return rule


UrlRule = Annotated[
    str,
    Field(
        max_length=512,
        json_schema_extra=rules(*((f"self.matches('{pattern}')", why) for pattern, why in _RULE_CHECKS)),
    ),
    AfterValidator(_check_rule),
]
UrlRules = Annotated[list[UrlRule], Field(max_length=2000)]


class CityNetwork(Model):
    access: Literal["None", "Listed", "Public"] = "None"
    """None reaches nothing, Listed only `allow`, and Public any public address."""
    allow: UrlRules = []
    """URL prefixes or globs that are open under Listed."""
    block: UrlRules = []
    """URL prefixes or globs that are refused in every mode."""


class TaskNetwork(Model):
    access: Literal["None", "Listed", "Public"] | None = None
    """Narrows the city's mode; it cannot widen it."""
    allow: UrlRules = []
    """If any are given, a URL must match one of these as well as the city's rules."""
    block: UrlRules = []
    """URL prefixes or globs to refuse beside the city's. Withheld from agents."""
    search_before: date | None = None
    """Searches return only work published before this day."""
