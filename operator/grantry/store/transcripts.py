"""What each purse asked of its model and was answered, as the gateway saw it."""

import itertools
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from grantry.protocol.transcript import ModelCall, answer_in, last_round
from grantry.store.database import Connection, Pool

_PAGE = 50
ROW_BYTES = 256  # what a row counts for besides its data, with its index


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
    """`chat`, `responses` or `messages`: messages and the answer are in that API's shape."""
    new_messages: list[Any]
    """What follows the longest start that the request's conversation shares with an earlier one."""
    answer: Any
    """A stream is put together into what the answer would have been without streaming."""
    complete: bool
    """False if the answer broke off."""
    ends: tuple[int, bytes, bytes | None]
    """Where `whole_request` finds the request."""


async def read(source: Pool | Connection, purse_id: int, after: int = 0) -> AsyncIterator[Exchange]:
    """A purse's exchanges but the first `after`, in time that grows with what is stored, not its repeats."""
    index = await source.fetch(
        "select at, hold, conversation from transcripts where purse_id = $1 order by at, hold", purse_id
    )
    links = await source.fetch("select hash, parent from transcript_links where purse_id = $1", purse_id)
    unseen = {link["hash"]: link["parent"] for link in links}

    def newly_seen(last: bytes | None) -> list[bytes | None]:
        hashes = []
        while last in unseen:
            hashes.append(last)
            last = unseen.pop(last)
        return hashes[::-1]

    for row in index[:after]:
        newly_seen(row["conversation"])
    for page in itertools.batched(index[after:], _PAGE):
        new = {row["hold"]: newly_seen(row["conversation"]) for row in page}
        found = await source.fetch(
            "select hash, data from transcript_links where purse_id = $1 and hash = any($2)",
            purse_id,
            list(itertools.chain(*new.values())),
        )
        data = {link["hash"]: link["data"] for link in found}
        for row in await source.fetch(
            "select * from transcripts where purse_id = $1 and at = any($2) and hold = any($3)"
            " order by at, hold",
            purse_id,
            [row["at"] for row in page],
            list(new),
        ):
            messages = [orjson.loads(data[each]) for each in new[row["hold"]]]
            ends = purse_id, row["options"], row["conversation"]
            yield Exchange(
                row["at"], row["api"], messages, orjson.loads(row["answer"]), row["complete"], ends
            )


async def model_calls(source: Pool | Connection, purse_id: int, after: int = 0) -> AsyncIterator[ModelCall]:
    """The exchanges as one conversation, in which nothing that a request repeats comes twice."""
    numbers = itertools.count(after + 1)
    async for each in read(source, purse_id, after):
        _, sent = last_round(each.new_messages)
        yield ModelCall(number=next(numbers), at=each.at, sent=sent, answer=answer_in(each.answer))


async def whole_request(source: Pool | Connection, exchange: Exchange) -> dict[str, Any]:
    """As the client sent it, but for null fields. A Responses `input` that was a string is one message."""
    purse_id, options, conversation = exchange.ends

    async def chain(last: bytes | None) -> list[Any]:
        rows = await source.fetch(
            """
            with recursive chain (depth, parent, data) as (
                values (0, $2::bytea, null::bytea)
                union all
                select depth + 1, l.parent, l.data from chain c, lateral (
                    select parent, data from transcript_links where purse_id = $1 and hash = c.parent limit 1
                ) l
            )
            select data from chain where depth > 0 order by depth desc
            """,
            purse_id,
            last,
        )
        return [orjson.loads(row["data"]) for row in rows]

    request = {name: value for fields in await chain(options) for name, value in fields.items()}
    return request | {"input" if exchange.api == "responses" else "messages": await chain(conversation)}


def size_of(entry: Entry, links: Sequence[Link]) -> int:
    return len(entry.answer) + sum([len(link.data) for link in links]) + ROW_BYTES * (len(links) + 1)


async def stored_size(source: Pool | Connection, purse_id: int) -> int:
    """The sum of `size_of`. It reads only the lengths, and not the data."""
    size: int = await source.fetchval(
        """select coalesce(sum(size + $2), 0) from (
               select octet_length(data) as size from transcript_links where purse_id = $1
               union all select octet_length(answer) from transcripts where purse_id = $1) sizes""",
        *(purse_id, ROW_BYTES),
    )
    return size
