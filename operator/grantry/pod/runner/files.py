"""The read, grep, write and replace tools. They work on bytes, so what they do not touch stays as it was."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_LINE_BYTES = 2000
MAX_MATCH_BYTES = 400
MAX_EDITED_BYTES = 64 * 2**20


def read(path: Path, start: int, lines: int) -> bytes:
    """A longer line than MAX_LINE_BYTES is cut, and never held in memory whole."""
    shown: list[bytes] = []
    with path.open("rb") as file:
        for number in itertools.count(1):
            line = rest = file.readline(MAX_LINE_BYTES)
            if not line:
                break
            if number >= start + lines:
                return b"".join([*shown, b"[the file goes on]\n"])
            cut = False
            while rest and not rest.endswith(b"\n"):
                rest = file.readline(2**20)
                cut = cut or bool(rest.strip())
            if number >= start:
                shown.append(b"%d: %s%s\n" % (number, line.rstrip(b"\r\n"), b" [cut]" if cut else b""))
    return b"".join(shown) or b"The file has %d lines.\n" % (number - 1)


def _files_under(path: Path, glob: str) -> Iterator[Path]:
    if not path.is_dir():
        path.stat()  # one that is missing is an error
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name != ".git")
        files = (Path(folder, name) for name in sorted(names))
        yield from (file for file in files if file.match(glob) and file.is_file())


def _matches(pattern: re.Pattern[bytes], path: Path) -> Iterator[bytes]:
    with suppress(OSError), path.open("rb") as file:
        if b"\0" in file.peek(1):
            return
        number = 1
        while line := file.readline(2**20):
            if found := pattern.search(line.rstrip(b"\r\n")):
                start = max(0, found.start() - MAX_MATCH_BYTES // 2)
                yield b"%s:%d: %s\n" % (bytes(path), number, line[start : start + MAX_MATCH_BYTES].rstrip())
            number += line.endswith(b"\n")


def grep(path: Path, pattern: str, glob: str, matches: int) -> bytes:
    """Leaves out binary files and `.git`."""
    compiled = re.compile(pattern.encode())
    found = (line for file in _files_under(path, glob) for line in _matches(compiled, file))
    shown = b"".join(itertools.islice(found, matches))
    more = b"[there are more]\n" if next(found, None) else b""
    return shown + more or b"Nothing matches.\n"


def write(path: Path, content: str) -> bytes:
    path.parent.mkdir(parents=True, exist_ok=True)
    return b"Wrote %d bytes.\n" % path.write_bytes(content.encode())


def content_of(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_EDITED_BYTES + 1)
    if len(content) > MAX_EDITED_BYTES:
        raise ValueError(f"the file is larger than {MAX_EDITED_BYTES:,} bytes")
    return content


def replace(path: Path, old: str, new: str) -> bytes:
    content, passage, replacement = content_of(path), old.encode(), new.encode()
    # `read` shows no carriage returns, so a model cannot know to send them.
    if b"\r" not in passage + replacement and content.count(b"\r\n") == content.count(b"\n") > 0:
        passage, replacement = passage.replace(b"\n", b"\r\n"), replacement.replace(b"\n", b"\r\n")
    if (count := content.count(passage)) != 1:
        raise ValueError(f"the passage occurs {count} times, and must occur exactly once")
    path.write_bytes(content.replace(passage, replacement))
    return b"Replaced.\n"
