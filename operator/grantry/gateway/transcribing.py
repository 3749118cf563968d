"""Turns calls into transcript entries, and remembers what need not be stored or parsed again."""

import hashlib
from datetime import datetime
from typing import Any

import orjson

from grantry.gateway.apis.base import Api
from grantry.gateway.apis.responses import RESPONSES
from grantry.gateway.questions import Prefix, Question
from grantry.store.transcripts import Entry, Link

# Large and the same from turn to turn, so they go before the fields that may change.
_PREAMBLE = ("tools", "functions", "system", "instructions")
_REMEMBERED_HASHES = 30_000
_PREFIX_BYTES = 64 * 2**20
_PREFIXES_A_PURSE = 3  # an agent and its helpers
_LEAST_PREFIX_BYTES = 1024
_UNSETTLED_MESSAGES = 2  # clients move cache markers along the last few


class Transcriber:
    """What it gives must be stored, in order. Forgetting is always safe, and only costs time."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._newer: set[bytes] = set()
        self._older: set[bytes] = set()
        self._prefixes: dict[tuple[int, str], list[Prefix]] = {}  # the least recently used first
        self._prefix_bytes = 0

    def prefixes(self, purse_id: int, api: Api) -> list[Prefix]:
        return self._prefixes.get((purse_id, api.name), [])

    def transcribe(
        self, question: Question, purse_id: int, hold: str, at: datetime, answer: Any, complete: bool
    ) -> tuple[Entry, list[Link]]:
        if question.api is RESPONSES and type(answer) is dict:  # each of its answers repeats the preamble
            answer = {name: value for name, value in answer.items() if name not in _PREAMBLE}
        answer = orjson.dumps(answer)
        rest = dict(question.options)
        preamble = {name: rest.pop(name) for name in _PREAMBLE if name in rest}
        links: list[Link] = []
        options = self._chain(purse_id, None, [orjson.dumps(preamble), orjson.dumps(rest)], links)
        hashes = self._chain(
            purse_id, question.prefix.last if question.prefix else None, question.messages, links
        )
        self._remember(purse_id, question, hashes)
        return Entry(purse_id, hold, at, question.api.name, options[-1], hashes[-1], answer, complete), links

    def _chain(
        self, purse_id: int, parent: bytes | None, values: list[bytes], links: list[Link]
    ) -> list[bytes | None]:
        """Gives `parent` and each value's hash, and adds to `links` those after the last that is stored."""
        hashes = [parent]
        new: list[Link] = []
        for value in values:
            running = hashlib.sha256(parent or b"%32d" % purse_id)
            running.update(value)
            digest = running.digest()
            if digest in self._newer or digest in self._older:
                new.clear()
            else:
                new.append(Link(purse_id, digest, parent, value))
            hashes.append(parent := digest)
        if len(self._newer) >= _REMEMBERED_HASHES:
            self._older, self._newer = self._newer, set()
        self._newer.update([link.hash for link in new[-_REMEMBERED_HASHES:]])
        links += new
        return hashes

    def _remember(self, purse_id: int, question: Question, hashes: list[bytes | None]) -> None:
        settled, found, used = question.messages[:-_UNSETTLED_MESSAGES], question.findings, question.prefix
        if not settled or found.images or found.documents or question.size < _LEAST_PREFIX_BYTES:
            return
        text = b",".join([used.text, *settled] if used else settled)
        key = purse_id, question.api.name
        others = [each for each in self._take(key) if each is not used][: _PREFIXES_A_PURSE - 1]
        self._prefixes[key] = kept = [Prefix(text, hashes[len(settled)], found.long_cache), *others]
        self._prefix_bytes += _size(kept)
        while self._prefix_bytes > _PREFIX_BYTES:
            self._take(next(iter(self._prefixes)))

    def _take(self, key: tuple[int, str]) -> list[Prefix]:
        prefixes = self._prefixes.pop(key, [])
        self._prefix_bytes -= _size(prefixes)
        return prefixes


def _size(prefixes: list[Prefix]) -> int:
    return sum([max(len(prefix.text), _LEAST_PREFIX_BYTES) for prefix in prefixes])
