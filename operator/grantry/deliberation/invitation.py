"""What an investigator is shown before it proposes or declines. Nothing else can reach its prompt."""

from dataclasses import dataclass, field
from typing import Any

from openai import AsyncOpenAI
from pydantic import Field

from grantry.api.proposal import Answer
from grantry.deliberation.messages import messages
from grantry.deliberation.persona import persona
from grantry.deliberation.questions import Announcement
from grantry.deliberation.shapes import Shape, response_citing
from grantry.deliberation.terms import Offer
from grantry.lifecycle.calls import Invitee
from grantry.llm.structured import ask
from grantry.protocol.library import Listing
from grantry.protocol.memory import Memory, Presentation
from grantry.protocol.search import Hit
from grantry.society.memory import shown_entry, shown_hit, shown_paper

# Reasoning models think inside these limits too.
_RESPONSE_TOKENS = 12_000
_QUERY_TOKENS = 2_000


@dataclass(frozen=True)
class Shelf:
    """A paper is shown once, in the first of these lists that has it."""

    cited: list[Listing] = field(default_factory=list)  # by the call
    to_test: list[Listing] = field(default_factory=list)  # for a skeptic
    proceedings: list[Presentation] = field(default_factory=list)
    related: list[Listing] = field(default_factory=list)

    def shown(self) -> dict[str, list[dict[str, Any]]]:
        talks = {each.paper.name: each.talk for each in self.proceedings}
        lists = vars(self) | {"proceedings": [each.paper for each in self.proceedings]}
        shown: dict[str, list[dict[str, Any]]] = {}
        seen = set()
        for heading, papers in lists.items():
            for paper in papers:
                if paper.name not in seen:
                    seen.add(paper.name)
                    shown.setdefault(heading, []).append(shown_paper(paper, talks.get(paper.name)))
        return shown


@dataclass(frozen=True)
class Invitation(Offer):
    terms: str  # how the call is decided, in our own words
    who: Invitee
    memory: Memory
    shelf: Shelf
    literature: list[Hit] | None  # none if the search failed

    async def put_to(self, client: AsyncOpenAI, model: str) -> Answer:
        library = self.shelf.shown()
        told = vars(self) | {
            "me": persona(self.who),
            "record": [shown_entry(entry) for entry in self.memory.record],
            "library": library,
            "literature": None if self.literature is None else [shown_hit(hit) for hit in self.literature],
        }
        labs = {paper["name"]: paper.get("lab") for papers in library.values() for paper in papers}
        names = tuple(sorted(labs))  # so that those who are shown the same papers share a schema
        shape = response_citing(names, tuple(name for name in names if labs[name] != self.who.lab.name))
        response = await ask(
            client, model, messages("investigator", told), shape, max_tokens=_RESPONSE_TOKENS
        )
        return response.answer()


class LiteratureQuery(Shape):
    """One search of the published literature."""

    query: str = Field(min_length=1)
    """Three to eight plain words, with no operators."""


async def literature_query(client: AsyncOpenAI, model: str, call: Announcement, mandate: str) -> str:
    """The query leaves the cluster, so its author is shown nothing from the library."""
    told = messages("librarian", {"call": call, "mandate": mandate})
    return (await ask(client, model, told, LiteratureQuery, max_tokens=_QUERY_TOKENS)).query[:300]
