"""Investigators' records and knowledge bases, and the proceedings of conferences."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from grantry.api.fields import Model
from grantry.api.proposal import JudgeReview
from grantry.protocol.library import Listing

# The clerk's. Each gives one page, newest first; `before` is the last id or number of the page before.
MEMORY_PATH = "/cities/{city}/labs/{lab}/investigators/{investigator}"  # a Memory
CONFERENCES_PATH = "/cities/{city}/conferences"  # a list of Conference
PROCEEDINGS_PATH = "/cities/{city}/conferences/{number}"  # Proceedings

CONFERENCE_ERRAND = "conference-"  # then its number
PAGE = 200
_LAST = 2**63 - 1


class Page(Model):
    before: int = Field(_LAST, ge=0, le=_LAST)
    limit: int = Field(PAGE, ge=1, le=PAGE)


class Entry(Model):
    id: int
    at: datetime
    kind: Literal["Proposal", "Decline", "Result", "Standing", "Notes"]
    subject: str
    """The call, the paper or the conference."""
    title: str | None = None
    outcome: str | None = None
    """A proposal's phase, whether a result was cleared, or a paper's new standing."""
    detail: str | None = None
    text: str | None = None
    """The method, the argument, the abstract or the notes."""
    reviews: list[JudgeReview] = []
    papers: list[str] = []
    """The investigator's own, or those that it read."""
    learned: bool = False
    """Whether the knowledge base has been updated with it."""


class Memory(Model):
    knowledge: str = ""
    revised_at: datetime | None = None
    problem: str | None = None
    """Why the last update failed, if it did."""
    record: list[Entry] = []


class Conference(Model):
    id: int
    number: int
    requested: bool
    convened_at: datetime
    published_at: datetime | None = None
    ended_at: datetime | None = None
    papers: int
    problems: list[str] = []
    spent: float = 0

    @property
    def errand(self) -> str:
        return f"{CONFERENCE_ERRAND}{self.number}"

    @property
    def stage(self) -> Literal["Presenting", "Reading", "Held"]:
        return "Held" if self.ended_at else "Reading" if self.published_at else "Presenting"


class Presentation(Model):
    id: int
    paper: Listing
    talk: str | None = None


class Proceedings(Model):
    conference: Conference
    readers: int
    """Investigators who took notes."""
    presentations: list[Presentation]
