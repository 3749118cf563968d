"""What each purse asked of its model and was answered, as the gateway saw it."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from grantry.store.database import Connection, Pool

_PAGE = 100


class Link(NamedTuple):
    """One JSON value of a request. Its hash covers its own data and that of every link before it."""

    purse_id: int
    hash: bytes
    parent: bytes | None
    data: bytes


class Entry(NamedTuple):
    purse_id: int
    hold: str
    at: datetime
    api: str
    options: bytes | None
    conversation: bytes | None
    answer: bytes
    complete: bool


@dataclass(frozen=True)
class Exchange:
    at: datetime
    api: str
    """`chat`, `responses` or `messages`: the request and the answer are in that API's shape."""
    request: dict[str, Any]
    """Whole, as the client sent it."""
    new_messages: list[Any]
    """The end of the request's conversation that no earlier exchange of the purse began with."""
    answer: Any
    """A stream is put together into what the answer would have been without streaming."""
    complete: bool
    """False if the answer broke off."""


async def read(source: Pool | Connection, purse_id: int) -> AsyncIterator[Exchange]:
    """A purse's exchanges, oldest first. Requests share the values of a common prefix: do not edit them."""
    links: dict[bytes, tuple[bytes | None, Any]] = {}
    seen: set[bytes] = set()

    def chain(last: bytes | None) -> list[bytes]:
        hashes = []
        while last is not None:
            hashes.append(last)
            last = links[last][0]
        return hashes[::-1]

    after: tuple[datetime | None, str] = None, ""
    while page := await source.fetch(
        """
        select * from transcripts
        where purse_id = $1 and (at, hold) > (coalesce($2::timestamptz, '-infinity'), $3)
        order by at, hold limit $4
        """,
        purse_id,
        *after,
        _PAGE,
    ):
        after = page[-1]["at"], page[-1]["hold"]
        ends = [row[end] for row in page for end in ("options", "conversation")]
        for link in await _links_up_to(source, purse_id, ends, known=list(links)):
            links[link.hash] = link.parent, orjson.loads(link.data)
        for row in page:
            conversation = chain(row["conversation"])
            request = {
                name: value for each in chain(row["options"]) for name, value in links[each][1].items()
            }
            field = "input" if row["api"] == "responses" else "messages"
            request[field] = [links[each][1] for each in conversation]
            new = [links[each][1] for each in conversation if each not in seen]
            seen.update(conversation)
            yield Exchange(row["at"], row["api"], request, new, orjson.loads(row["answer"]), row["complete"])


async def _links_up_to(
    source: Pool | Connection, purse_id: int, ends: list[bytes | None], known: list[bytes]
) -> list[Link]:
    rows = await source.fetch(
        """
        with recursive wanted (hash) as (
            select unnest($2::bytea[]) except select unnest($3::bytea[])
            union
            select l.parent from wanted w, lateral (
                select parent from transcript_links where purse_id = $1 and hash = w.hash limit 1
            ) l where l.parent <> all ($3)
        )
        select l.* from wanted w, lateral (
            select * from transcript_links where purse_id = $1 and hash = w.hash limit 1
        ) l
        """,
        purse_id,
        ends,
        known,
    )
    return [Link(*row) for row in rows]
