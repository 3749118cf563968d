"""Turns a request into the links of a transcript, leaving out those that are stored already."""

import hashlib
from datetime import datetime
from typing import Any

import orjson

from grantry.gateway.questions import Question
from grantry.store.transcripts import Entry, Link

# Large and the same from turn to turn, so they go before the fields that may change.
_PREAMBLE = ("tools", "functions", "system", "instructions")
_REMEMBERED = 30_000


class StoredLinks:
    """The hashes that this replica committed most recently. Forgetting one only means sending it again."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._newer: set[bytes] = set()
        self._older: set[bytes] = set()

    def add(self, digest: bytes) -> None:
        if len(self._newer) >= _REMEMBERED:
            self._older, self._newer = self._newer, set()
        self._newer.add(digest)

    def __contains__(self, digest: bytes) -> bool:
        return digest in self._newer or digest in self._older


def _chain(purse_id: int, values: list[bytes], stored: StoredLinks, links: list[Link]) -> bytes | None:
    """Adds to `links` all that follows the longest stored prefix, and gives the last hash."""
    running = hashlib.sha256(b"%d" % purse_id)
    hashes = []
    for value in values:
        running.update(value)
        hashes.append(running.digest())
    for index in reversed(range(len(values))):
        if hashes[index] in stored:
            break
        links.append(Link(purse_id, hashes[index], hashes[index - 1] if index else None, values[index]))
    return hashes[-1] if hashes else None


def record(
    question: Question,
    purse_id: int,
    hold: str,
    at: datetime,
    answer: Any,
    complete: bool,
    stored: StoredLinks,
) -> tuple[Entry, list[Link]]:
    rest = dict(question.options)
    preamble = {name: rest.pop(name) for name in _PREAMBLE if name in rest}
    links: list[Link] = []
    options = _chain(purse_id, [orjson.dumps(preamble), orjson.dumps(rest)], stored, links)
    conversation = _chain(purse_id, question.messages, stored, links)
    if type(answer) is dict:  # Responses repeats the preamble in every answer
        answer = {name: value for name, value in answer.items() if name not in _PREAMBLE}
    entry = Entry(
        purse_id, hold, at, question.api.name, options, conversation, orjson.dumps(answer), complete
    )
    return entry, links
