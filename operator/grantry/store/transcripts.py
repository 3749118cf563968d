"""What each purse asked of its model and was answered, as the gateway saw it."""

import itertools
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from grantry.protocol.transcript import ModelCall, answer_in, last_round
from grantry.store import records
from grantry.store.database import Queryable

_BATCH = 50
_PAGE_BYTES_A_CALL = 200  # these take about as long to send as a call's place in the index takes to read
ROW_BYTES = 256  # what a row counts for besides its data, with its index

type _Parents = dict[bytes | None, bytes | None]  # by each link's hash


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


async def _unseen_links(db: Queryable, purse_id: int, earlier: int) -> _Parents:
    """Those that are in no conversation of the `earlier` first exchanges."""
    row = await db.fetchrow(
        """select array_agg(hash), array_agg(parent), array(
                      select conversation from transcripts where purse_id = $1 order by at, hold limit $2)
           from transcript_links where purse_id = $1""",
        *(purse_id, earlier),
    )
    assert row, "an aggregate has a row"
    hashes, parents, conversations = row
    unseen: _Parents = dict(zip(hashes or (), parents or (), strict=True))
    for last in conversations:
        _take_chain(unseen, last)
    return unseen


def _take_chain(unseen: _Parents, last: bytes | None) -> list[bytes | None]:
    hashes = []
    while last in unseen:
        hashes.append(last)
        last = unseen.pop(last)
    return hashes[::-1]


async def read(db: Queryable, purse_id: int, after: int = 0) -> AsyncIterator[Exchange]:
    """Those that follow the first `after`, in time that grows with what is stored, not with its repeats."""
    index = await db.fetch(
        "select at, hold, conversation from transcripts where purse_id = $1 order by at, hold offset $2",
        *(purse_id, after),
    )
    unseen = await _unseen_links(db, purse_id, after) if index else {}
    for batch in itertools.batched(index, _BATCH):
        new = {row["hold"]: _take_chain(unseen, row["conversation"]) for row in batch}
        found = await db.fetch(
            "select hash, data from transcript_links where purse_id = $1 and hash = any($2)",
            *(purse_id, list(itertools.chain(*new.values()))),
        )
        data = {link["hash"]: link["data"] for link in found}
        for row in await db.fetch(
            """select * from transcripts where purse_id = $1 and at = any($2) and hold = any($3)
               order by at, hold""",
            *(purse_id, [row["at"] for row in batch], list(new)),
        ):
            messages = [orjson.loads(data[each]) for each in new[row["hold"]]]
            yield Exchange(row["at"], row["api"], messages, orjson.loads(row["answer"]), row["complete"])


async def count(db: Queryable, purse_id: int) -> int:
    calls: int = await db.fetchval("select count(*) from transcripts where purse_id = $1", purse_id)
    return calls


async def page(db: Queryable, purse_id: int, after: int) -> list[ModelCall]:
    """The next calls, as one conversation in which nothing comes twice; empty past the end.

    Each page reads the whole index, so a longer transcript has larger pages.
    """
    calls: list[ModelCall] = []
    room = max(records.PAGE_BYTES, _PAGE_BYTES_A_CALL * await count(db, purse_id))
    async for each in read(db, purse_id, after):
        _, sent = last_round(each.new_messages)
        calls.append(
            ModelCall(number=after + len(calls) + 1, at=each.at, sent=sent, answer=answer_in(each.answer))
        )
        if (room := room - len(calls[-1].model_dump_json())) < 0:
            break
    return calls


def size_of(entry: Entry, links: Sequence[Link]) -> int:
    return len(entry.answer) + sum([len(link.data) for link in links]) + ROW_BYTES * (len(links) + 1)


async def stored_size(db: Queryable, purse_id: int) -> int:
    """The sum of `size_of`. It reads only the lengths, and not the data."""
    size: int = await db.fetchval(
        """select coalesce(sum(size + $2), 0) from (
               select octet_length(data) as size from transcript_links where purse_id = $1
               union all select octet_length(answer) from transcripts where purse_id = $1) sizes""",
        *(purse_id, ROW_BYTES),
    )
    return size
