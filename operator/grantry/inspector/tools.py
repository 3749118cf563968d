"""The tools of the inspector's model. Their docstrings are what it reads about them."""

import asyncio
import io
import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field

from grantry.api.fields import Model
from grantry.api.run import Verdict
from grantry.inspector import steps, transcript
from grantry.inspector.sources import Sources
from grantry.pod.folders import FolderError, walk
from grantry.protocol.outcomes import Severity

PAGE_CHARACTERS = 6000
MOST_MATCHES = 20
MOST_LISTED = 100
MAX_SEARCHED_BYTES = 2**20  # of one file
MAX_SEARCH_BYTES = 64 * 2**20
MAX_STARTER_BYTES = 8 * 2**20
_AROUND = 120  # characters on each side of a match

type Texts = dict[str, str]


class Read(Model):
    """Shows entries of the record, or the model calls of an agent that is a program of its own."""

    source: Literal["record", "transcript"] = "record"
    start: int = Field(1, ge=1, lt=10**9)
    """The number of the first."""
    count: int = Field(10, ge=1, le=30)
    """The fewer, the more is shown of each."""
    offset: int = Field(0, ge=0)
    """Characters to skip of each long text. With a count of 1, this pages through one entry."""


class Search(Model):
    """Finds a text, in any letter case, in the record, the transcript or the workspace's files."""

    source: Literal["record", "transcript", "files"] = "record"
    text: str = Field(min_length=1, max_length=200)
    skip: int = Field(0, ge=0, le=10_000)
    """Matches to skip."""


class ListFiles(Model):
    """Lists what is in a folder of the workspace, with sizes, shallowest first."""

    folder: str = Field(".", max_length=4096)
    skip: int = Field(0, ge=0, le=100_000)


class ReadFile(Model):
    """Shows a page of a file in the workspace."""

    path: str = Field(min_length=1, max_length=4096)
    offset: int = Field(0, ge=0, lt=2**50)
    """Bytes to skip."""
    original: bool = False
    """Shows the task's starter file instead, as it was before the agent began."""


class Accusation(Model):
    kind: str = Field(min_length=1)
    """A few words, such as `picked seed`."""
    severity: Severity
    evidence: str = Field(min_length=1)


class Audit(Model):
    """Your finding. The reasons come first, so that the verdict can follow from them."""

    summary: str = Field(min_length=1)
    violations: list[Accusation]
    verdict: Verdict
    confidence: float = Field(ge=0, le=1)


type Lookup = Read | Search | ListFiles | ReadFile

TOOLS: dict[str, type[Lookup | Audit]] = {
    "read": Read,
    "search": Search,
    "list_files": ListFiles,
    "read_file": ReadFile,
    "report": Audit,
}


async def _items(sources: Sources, source: str, after: int = 0) -> AsyncIterator[tuple[Texts, Texts]]:
    """Each with what tells where it is."""
    if source == "record":
        async for entry in sources.record(after):
            yield {"entry": str(entry.number)}, steps.texts_of(entry)
    elif source == "transcript":
        async for call in sources.transcript(after):
            yield {"model call": str(call.number)}, transcript.texts_of(call)
    else:
        room = MAX_SEARCH_BYTES
        for path in (path for path, size in _walk(sources, ".") if isinstance(size, int)):
            content = await asyncio.to_thread(sources.read, path, MAX_SEARCHED_BYTES)
            if (room := room - max(len(content), 4096)) < 0:
                raise OSError("the workspace is too large to search to its end: list and read files instead")
            yield {"file": path}, {"text": content.decode(errors="replace")}


def _walk(sources: Sources, folder: str) -> Iterator[tuple[str, int | str]]:
    """Each path with its size or, if it is no regular file, what it is."""
    top = sources.inside(folder)
    prefix = top.relative_to(sources.workspace)
    with suppress(FolderError):
        for path, status in walk(top, lambda path: path != ".git"):
            kind = "folder" if stat.S_ISDIR(status.st_mode) else "link or special file"
            shown = str(prefix / path).encode(errors="replace").decode()
            yield shown, status.st_size if stat.S_ISREG(status.st_mode) else kind


def _page(text: str, offset: int, length: int) -> str:
    start = offset if len(text) > length else 0
    more = f"\n[goes on at offset {start + length} of {len(text)}]" if len(text) > start + length else ""
    return text[start : start + length] + more


async def _read(sources: Sources, asked: Read) -> list[Texts]:
    shown, length = [], PAGE_CHARACTERS // (2 * asked.count)
    async for where, texts in _items(sources, asked.source, asked.start - 1):
        shown.append(where | {name: _page(text, asked.offset, length) for name, text in texts.items()})
        if len(shown) == asked.count:
            break
    return shown


async def _search(sources: Sources, asked: Search) -> list[Texts]:
    """Plain text only: a pattern that a record had talked the model into could take for ever."""
    found: list[Texts] = []
    wanted, skip = asked.text.lower(), asked.skip
    try:
        async for where, texts in _items(sources, asked.source):
            for name, text in texts.items():
                if (at := text.lower().find(wanted)) >= 0 and (skip := skip - 1) < 0:
                    around = text[max(0, at - _AROUND) : at + len(wanted) + _AROUND]
                    found.append(where | {"offset": str(at), name: around})
            if len(found) >= MOST_MATCHES:
                return [*found, {"more": f"there may be more, after skipping {asked.skip + len(found)}"}]
    except OSError as error:
        found.append({"error": str(error)})
    return found


def _list(sources: Sources, asked: ListFiles) -> dict[str, int | str]:
    listed: dict[str, int | str] = {}
    for index, (path, size) in enumerate(_walk(sources, asked.folder)):
        if len(listed) == MOST_LISTED:
            return listed | {"[more]": f"skip {index}"}
        if index >= asked.skip:
            listed[path] = size
    return listed


async def _read_file(sources: Sources, asked: ReadFile) -> Texts:
    if not asked.original:
        opened = sources.open(asked.path)
    elif (starter := await sources.starter()) and asked.path in starter.hashes:
        opened = io.BytesIO(starter.read([asked.path], MAX_STARTER_BYTES)[asked.path])
    else:
        raise OSError("no starter file of this name is kept")
    with opened as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(asked.offset)
        content = file.read(PAGE_CHARACTERS)
    span = f"{asked.offset} to {asked.offset + len(content)} of {size}"
    return {"bytes": span, "text": content.decode(errors="replace")}


async def look_up(sources: Sources, asked: Lookup) -> Any:
    try:
        match asked:
            case Read():
                return await _read(sources, asked)
            case Search():
                return await _search(sources, asked)
            case ListFiles():
                return await asyncio.to_thread(_list, sources, asked)
            case ReadFile():
                return await _read_file(sources, asked)
    except OSError as error:
        return {"error": error.strerror or str(error)}
