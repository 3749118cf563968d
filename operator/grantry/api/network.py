"""Which URLs a run may reach."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from grantry.api.fields import Model

UrlRule = Annotated[str, Field(min_length=1, max_length=512)]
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
    """Under Listed, a URL must match one of these as well as the city's rules."""
    block: UrlRules = []
    """URL prefixes or globs to refuse beside the city's. Withheld from agents."""
    search_before: date | None = None
    """Searches return only work published before this day."""
