"""How much of its record and of the library an investigator is shown, and what it reads at a conference."""

import random
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from grantry.protocol.library import Listing
from grantry.protocol.memory import Entry
from grantry.protocol.search import Hit

# These keep a prompt the same size however long the city lives.
ENTRIES_SHOWN = 10
PAPERS_A_LIST = 6
REVIEWS_SHOWN = 5
KNOWLEDGE_LENGTH = 6000  # characters, as are the rest
NOTES_LENGTH = TALK_LENGTH = 2000
_PASSAGE = 800
_RATIONALE = 400


def cut(text: str, length: int = _PASSAGE) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def shown_entry(entry: Entry) -> dict[str, Any]:
    shown = entry.model_dump(include={"kind", "subject", "title", "outcome", "papers"}, exclude_defaults=True)
    passages = {
        "detail": cut(entry.detail or ""),
        "text": cut(entry.text or "", NOTES_LENGTH if entry.kind == "Notes" else _PASSAGE),
        # The lowest scores have the most to teach.
        "reviews": [
            {"judge": each.judge, "score": each.score, "rationale": cut(each.rationale, _RATIONALE)}
            for each in sorted(entry.reviews, key=lambda each: each.score)[:REVIEWS_SHOWN]
        ],
    }
    return {"date": f"{entry.at:%Y-%m-%d}"} | shown | {name: each for name, each in passages.items() if each}


def shown_paper(paper: Listing, talk: str | None = None) -> dict[str, Any]:
    fields = {"name", "lab", "title", "outcome", "improved", "prediction_held", "standing"}
    shown = paper.model_dump(include=fields | {"verifies", "verification"}, exclude_none=True)
    return shown | {"abstract": cut(paper.abstract)} | ({"talk": talk} if talk else {})


def shown_hit(hit: Hit) -> dict[str, Any]:
    return {"title": cut(hit.title, 300), "url": cut(hit.url, 300), "year": hit.year, "text": cut(hit.text)}


def worth_testing(papers: Iterable[Listing], lab: str) -> list[Listing]:
    """Other labs' own claims: the Disputed, then those that nobody has tested, each in the order given."""
    claims = {each.name: each for each in papers if each.lab != lab and not each.verifies}
    turn = {"Disputed": 0, "Unverified": 1}
    return sorted(claims.values(), key=lambda paper: turn.get(paper.standing, 2))[:PAPERS_A_LIST]


def reading_list[Paper](nearest: Sequence[Paper], count: int, risk: float, seed: str) -> list[Paper]:
    """The papers nearest to the lab's mandate and, for a share equal to the risk tolerance, others by lot."""
    if len(nearest) <= count:
        return list(nearest)
    at_home = count - round(count * risk)
    afield = random.Random(seed).sample(range(at_home, len(nearest)), count - at_home)
    return [*nearest[:at_home], *(nearest[place] for place in sorted(afield))]


def next_conference(founded: datetime, every: int, after: datetime) -> datetime:
    """They fall on multiples of the interval, counted from the city's founding."""
    interval = timedelta(seconds=every)
    return max(after + (founded - after) % interval, founded + interval)
