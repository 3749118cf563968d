"""What the city remembers, and who may read it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from grantry.api.run import PaperOutcome

# An investigator's prompt stays this size however long the city lives.
PAPERS_SHOWN = 20
ANSWERS_SHOWN = 10


@dataclass(frozen=True)
class Publication:
    name: str
    lab: str | None
    title: str
    abstract: str
    outcome: PaperOutcome
    cleared_at: datetime


@dataclass(frozen=True)
class PastAnswer:
    call: str
    title: str
    outcome: str


def last_conference(founded: datetime, every: int | None, now: datetime) -> datetime:
    if every is None:
        return now
    return now - (now - founded) % timedelta(seconds=every)


def readable(
    papers: Iterable[Publication], lab: str, published: datetime, cited: Collection[str]
) -> list[Publication]:
    """The papers that the call cites, then the newest of the lab's own and those published by then."""
    newest = sorted(papers, key=lambda paper: paper.cleared_at, reverse=True)
    open_to_lab = [paper for paper in newest if paper.lab == lab or paper.cleared_at <= published]
    others = [paper for paper in open_to_lab if paper.name not in cited]
    return [paper for paper in newest if paper.name in cited] + others[:PAPERS_SHOWN]
