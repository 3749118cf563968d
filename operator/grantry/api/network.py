"""Which URLs a run may reach."""

from datetime import date
from typing import Annotated, Literal, get_args

from pydantic import Field

from grantry.api.fields import Model, matching

# Short patterns in rules of their own, because the API server caps the cost of each over a full list.
_RULE_CHECKS = {
    "must be ASCII with no space or '#': percent-encode other characters": ['^[!"$-~]+$'],
    "must start with a host, as in example.org/path, or be a glob, as in *some*words*": [
        "(?i)^(https?://)?([-a-z0-9_.]*[*]|([-a-z0-9_]+[.])+[-a-z0-9]+[.]?(:[0-9]+)?([/?]|$))"
    ],
    "must use '%' only to encode another character, as in %20": [
        "(?i)^([^%]|%([013-9a-f][0-9a-f]|2[0-46-9a-f]))*$"
    ],
}

Access = Literal["None", "Listed", "Public"]  # from the narrowest
UrlRule = Annotated[str, *matching(_RULE_CHECKS, max_length=512)]
UrlRules = Annotated[list[UrlRule], Field(max_length=2000)]


def narrowest(city: Access, task: Access | None) -> Access:
    return min(city, task or city, key=get_args(Access).index)


class CityNetwork(Model):
    access: Access = "None"
    """None reaches nothing, Listed only `allow`, and Public any public address."""
    allow: UrlRules = []
    """URL prefixes or globs that are open under Listed."""
    block: UrlRules = []
    """URL prefixes or globs that are refused in every mode."""


class TaskNetwork(Model):
    access: Access | None = None
    """Narrows the city's mode; it cannot widen it."""
    allow: UrlRules = []
    """If any are given, a URL must match one of these as well as the city's rules."""
    block: UrlRules = []
    """URL prefixes or globs to refuse beside the city's. Withheld from agents."""
    search_before: date | None = None
    """Searches return only work published before this day."""
