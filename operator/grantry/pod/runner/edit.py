"""The read, write and replace tools. They work on bytes, so what they do not touch stays as it was."""

from __future__ import annotations

import itertools
import json
import sys
from collections.abc import Callable
from pathlib import Path

MAX_LINE_BYTES = 2000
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


def write(path: Path, content: str) -> bytes:
    path.parent.mkdir(parents=True, exist_ok=True)
    return b"Wrote %d bytes.\n" % path.write_bytes(content.encode())


def replace(path: Path, old: str, new: str) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_EDITED_BYTES + 1)
    if len(content) > MAX_EDITED_BYTES:
        raise ValueError(f"the file is larger than {MAX_EDITED_BYTES:,} bytes")
    passage, replacement = old.encode(), new.encode()
    # `read` shows no carriage returns, so a model cannot know to send them.
    if b"\r" not in passage + replacement and content.count(b"\r\n") == content.count(b"\n") > 0:
        passage, replacement = passage.replace(b"\n", b"\r\n"), replacement.replace(b"\n", b"\r\n")
    if (count := content.count(passage)) != 1:
        raise ValueError(f"the passage occurs {count} times, and must occur exactly once")
    path.write_bytes(content.replace(passage, replacement))
    return b"Replaced.\n"


_TOOLS: dict[str, Callable[..., bytes]] = {"read": read, "write": write, "replace": replace}


def edit() -> int:
    """Reads {"tool": ..., "path": ..., and the tool's other arguments} from standard input."""
    arguments = json.load(sys.stdin.buffer)
    tool = arguments.pop("tool")
    try:
        path = Path(arguments.pop("path")).expanduser()
        sys.stdout.buffer.write(_TOOLS[tool](path, **arguments))
    except (OSError, ValueError, RuntimeError) as error:
        print(f"Could not {tool}: {error}", file=sys.stderr)
        return 1
    return 0
