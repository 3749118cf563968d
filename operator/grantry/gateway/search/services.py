"""How each service is asked, and how its replies are read. No I/O."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic import Field

from grantry.api.fields import MAX_DOLLARS, Model
from grantry.money.amounts import micros
from grantry.protocol.search import Hit, SearchKind

TEXT_CHARACTERS = 1200
MOST_AUTHORS = 6

# Where a paper with such an identifier can be read.
_ADDRESSES = {
    "ArXiv": "https://arxiv.org/abs/{}",
    "DOI": "https://doi.org/{}",
    "ACL": "https://aclanthology.org/{}",
    "PubMed": "https://pubmed.ncbi.nlm.nih.gov/{}",
    "DBLP": "https://dblp.org/rec/{}",
    "CorpusId": "https://api.semanticscholar.org/CorpusID:{}",
}


@dataclass(frozen=True)
class Found:
    hit: Hit
    urls: list[str]
    """Every address under which the work is known."""
    text: str
    """All of its text that the service gave."""


@dataclass(frozen=True)
class Reply:
    found: list[Found]
    cost: int | None = None


@dataclass(frozen=True)
class Service:
    name: str
    """Its key in the settings, and the name of its key's file."""
    method: str
    path: str
    page_size: int
    """Fewer than are asked for, so that a page is as full when something was withheld."""
    arguments: Callable[[str, date | None], dict[str, Any]]
    read: Callable[[bytes], Reply]


def _day(text: str | None) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat((text or "")[:10])
    return None


class _Author(Model):
    name: str | None = None


class _Pdf(Model):
    url: str | None = None


class _Paper(Model):
    paper_id: str | None = None
    url: str | None = None
    title: str | None = None
    abstract: str | None = None
    year: int | None = None
    publication_date: str | None = None
    citation_count: int | None = None
    authors: list[_Author] | None = None
    external_ids: dict[str, str | int | None] | None = None
    open_access_pdf: _Pdf | None = None


class _Papers(Model):
    total: int
    data: list[_Paper] = []  # left out when nothing matches


def _paper_arguments(query: str, before: date | None) -> dict[str, Any]:
    fields = "url,title,abstract,year,publicationDate,citationCount,authors,externalIds,openAccessPdf"
    # A hyphenated term matches nothing. The most that one request returns is 100.
    params: dict[str, str | int] = {"query": query.replace("-", " "), "fields": fields, "limit": 100}
    return {"params": params | ({"publicationDateOrYear": f":{before}"} if before else {})}


def _paper(paper: _Paper) -> Found:
    ids, title = paper.external_ids or {}, paper.title or ""
    pdf = paper.open_access_pdf.url if paper.open_access_pdf else None
    # The site's own pages, which block lists name, have the title in their path.
    slug = "-".join(re.findall(r"\w+", title))
    page = f"https://www.semanticscholar.org/paper/{slug}/{paper.paper_id}"
    known = [address.format(ids[kind]) for kind, address in _ADDRESSES.items() if ids.get(kind)]
    hit = Hit(
        title=title,
        url=known[0] if ids.get("ArXiv") or ids.get("DOI") else paper.url or page,
        published=_day(paper.publication_date),
        year=paper.year,
        authors=[author.name for author in paper.authors or [] if author.name][:MOST_AUTHORS],
        text=(paper.abstract or "")[:TEXT_CHARACTERS],
        pdf=pdf or None,
        citations=paper.citation_count,
    )
    return Found(hit, [url for url in (*known, paper.url, page, pdf) if url], paper.abstract or "")


def _read_papers(body: bytes) -> Reply:
    return Reply([_paper(paper) for paper in _Papers.model_validate_json(body).data if paper.title])


class _Page(Model):
    url: str
    id: str | None = None
    title: str | None = None
    published_date: str | None = None
    author: str | None = None
    text: str | None = None


class _Cost(Model):
    total: float | None = Field(None, ge=0, le=MAX_DOLLARS)


class _Pages(Model):
    results: list[_Page]
    cost_dollars: _Cost | None = None


def _page_arguments(query: str, before: date | None) -> dict[str, Any]:
    # The price of a search covers ten results with their text. There is no second page.
    body = {"query": query, "numResults": 10, "contents": {"text": {"maxCharacters": 4 * TEXT_CHARACTERS}}}
    return {"json": body | ({"endPublishedDate": f"{before}T00:00:00.000Z"} if before else {})}


def _page(page: _Page) -> Found:
    hit = Hit(
        title=(page.title or "")[:500],
        url=page.url,
        published=_day(page.published_date),
        authors=[page.author[:200]] if page.author else [],
        text=(page.text or "")[:TEXT_CHARACTERS],
    )
    return Found(hit, [page.url, *([page.id] if page.id and "://" in page.id else [])], page.text or "")


def _read_pages(body: bytes) -> Reply:
    pages = _Pages.model_validate_json(body)
    total = pages.cost_dollars.total if pages.cost_dollars else None
    return Reply([_page(page) for page in pages.results], None if total is None else micros(round(total, 6)))


SERVICES: dict[SearchKind, Service] = {
    "literature": Service(
        "semanticScholar", "GET", "graph/v1/paper/search", 10, _paper_arguments, _read_papers
    ),
    "web": Service("exa", "POST", "search", 5, _page_arguments, _read_pages),
}
