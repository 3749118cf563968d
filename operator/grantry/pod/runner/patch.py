"""Applies a unified diff, or the `*** Begin Patch` form that OpenAI's models write.

Hunks are found by their text, as models miscount lines. Nothing is written unless every hunk fits.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from dataclasses import dataclass, field
from pathlib import Path

from .files import content_of

_NOWHERE = b"/dev/null"
_NAMED = re.compile(rb"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_NUMBERED = re.compile(rb"@@ -(\d+)")


@dataclass
class _Hunk:
    near: int | None = None
    """The line number in its header, which only chooses among places that fit."""
    after: bytes = b""
    """A line that it comes after."""
    lines: list[bytes] = field(default_factory=list)


@dataclass
class _Change:
    source: Path | None
    target: Path | None
    hunks: list[_Hunk] = field(default_factory=list)


def _path(name: bytes, prefix: bytes = b"") -> Path | None:
    name = name.split(b"\t")[0].strip()
    name = name[len(prefix) :] if name.startswith(prefix) else name
    return None if name == _NOWHERE else Path(name.decode()).expanduser()


def _parse(patch: bytes) -> list[_Change]:
    changes: list[_Change] = []
    lines = patch.replace(BOM_UTF8, b"").rstrip(b"\r\n").splitlines()
    for before, line, after in zip([b"", *lines], lines, [*lines[1:], b""]):
        if named := _NAMED.match(line):
            verb, path = named[1], _path(named[2])
            if verb == b"Move to" and changes:
                changes[-1].target = path
            else:
                source = None if verb == b"Add File" else path
                changes.append(_Change(source, None if verb == b"Delete File" else path))
        elif line.startswith(b"--- ") and after.startswith(b"+++ "):
            changes.append(_Change(_path(line[4:], b"a/"), _path(after[4:], b"b/")))
        elif not changes or (line.startswith(b"+++ ") and before.startswith(b"--- ")):
            continue
        elif line.startswith(b"@@"):
            number = _NUMBERED.match(line)
            changes[-1].hunks.append(_Hunk(int(number[1])) if number else _Hunk(after=line.strip(b"@ ")))
        elif line[:1] in b" +-":  # an empty line is context whose space was lost
            changes[-1].hunks = changes[-1].hunks or [_Hunk()]
            changes[-1].hunks[-1].lines.append(line or b" ")
    if not any(change.hunks or change.source != change.target for change in changes):
        raise ValueError("it holds no change: give a unified diff, with `--- PATH` and `+++ PATH` lines")
    return changes


def _place(hunk: _Hunk, lines: list[bytes], start: int) -> int:
    """Where, from `start` on, the hunk's old lines are. `lines` have no trailing space."""
    old = [line[1:].rstrip() for line in hunk.lines if not line.startswith(b"+")]
    anchor = next((at for at in range(start, len(lines)) if hunk.after and hunk.after in lines[at]), None)
    if not old:
        wanted = hunk.near if anchor is None else anchor + 1
        return len(lines) if wanted is None else max(start, min(wanted, len(lines)))
    starts = range(anchor or start, len(lines))
    places = [at for at in starts if lines[at] == old[0] and lines[at : at + len(old)] == old]
    first = old[0].decode(errors="replace")
    if not places:
        raise ValueError(f"the file does not have the lines of the hunk that begins {first!r}")
    if len(places) > 1 and hunk.near is None and anchor is None:
        raise ValueError(f"the hunk that begins {first!r} fits in {len(places)} places; give more context")
    return min(places, key=lambda at: abs(at + 1 - (hunk.near or 0)))


def _patched(content: bytes, hunks: list[_Hunk]) -> bytes:
    if content.startswith(BOM_UTF8):
        return BOM_UTF8 + _patched(content[len(BOM_UTF8) :], hunks)
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    unended = bool(content) and not content.endswith(b"\n")
    lines = [line + b"\n" for line in (content + newline * unended).split(b"\n")[:-1]]
    bare, done = [line.rstrip() for line in lines], 0
    result: list[bytes] = []
    for hunk in filter(lambda each: each.lines, hunks):
        place = _place(hunk, bare, done)
        result += lines[done:place]
        done = place
        for line in hunk.lines:
            if line.startswith(b"+"):
                result.append(line[1:] + newline)
                continue
            if line.startswith(b" "):
                result.append(lines[done])  # the file's own, with its trailing space
            done += 1
    whole = b"".join(result + lines[done:])
    return whole[: -len(newline)] if unended else whole


def apply(patch: str) -> bytes:
    contents: dict[Path, bytes | None] = {}  # None deletes
    for change in _parse(patch.encode()):
        old = b""
        if change.source:
            earlier = contents.get(change.source)
            old = content_of(change.source) if earlier is None else earlier
            contents[change.source] = None
        if change.target:
            try:
                contents[change.target] = _patched(old, change.hunks)
            except ValueError as error:
                raise ValueError(f"in {change.target}, {error}. Nothing was changed") from None
    written = {path for path, content in contents.items() if content is not None}
    for path in written:
        if "\0" in str(path) or path.is_dir() or any(up in written or up.is_file() for up in path.parents):
            raise ValueError(f"{str(path)!r} cannot be a file. Nothing was changed")
    # Deletions come last, so that a move onto a full disk loses nothing.
    for path, content in sorted(contents.items(), key=lambda item: item[1] is None):
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    said = (f"{'Deleted' if content is None else 'Wrote'} {path}\n" for path, content in contents.items())
    return "".join(said).encode()
