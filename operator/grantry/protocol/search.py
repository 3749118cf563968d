"""The research tools that the gateway serves."""

from datetime import date
from typing import Literal

from pydantic import ConfigDict, Field

from grantry.api.fields import Model
from grantry.api.network import CityNetwork, TaskNetwork
from grantry.api.settings import SearchService, SearchSettings

SEARCH_PATH = "/v1/search"  # then /KIND

type SearchKind = Literal["literature", "web"]


class Query(Model):
    model_config = ConfigDict(str_strip_whitespace=True)

    query: str = Field(min_length=1, max_length=1000)
    """Plain words; no operators."""


class PagedQuery(Query):
    page: int = Field(1, ge=1, le=5)


class RuledQuery(PagedQuery):
    """The controller's, for a lab that is deciding: there is no run yet to take the rules from."""

    city: CityNetwork
    task: TaskNetwork | None = None


class Hit(Model):
    title: str
    url: str
    published: date | None = None
    year: int | None = None
    authors: list[str] = []
    text: str = ""
    """An abstract, or the start of a page."""
    pdf: str | None = None
    citations: int | None = None


class Hits(Model):
    """With no total and no sign of a next page, from which a run could tell that something was withheld."""

    results: list[Hit]


def configured(settings: SearchSettings) -> dict[SearchKind, SearchService]:
    services: dict[SearchKind, SearchService | None] = {
        "literature": settings.semantic_scholar,
        "web": settings.exa,
    }
    return {kind: service for kind, service in services.items() if service}
