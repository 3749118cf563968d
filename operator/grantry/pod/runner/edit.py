"""Runs one of the file tools, as a process of its own."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

from . import files


def _patch(patch: str) -> bytes:
    from .patch import apply  # every tool call starts this program, and most need neither import

    return apply(patch)


def _fetch(path: Path, url: str) -> bytes:
    from .fetch import fetch

    return fetch(path, url)


_TOOLS: dict[str, Callable[..., bytes]] = {
    "read": files.read,
    "grep": files.grep,
    "write": files.write,
    "replace": files.replace,
    "patch": _patch,
    "fetch": _fetch,
}


def edit() -> int:
    """Reads {"tool": ..., and the tool's arguments} from standard input."""
    arguments = json.load(sys.stdin.buffer)
    tool = arguments.pop("tool")
    try:
        if "path" in arguments:
            arguments["path"] = Path(arguments["path"]).expanduser()
        sys.stdout.buffer.write(_TOOLS[tool](**arguments))
    except (OSError, ValueError, RuntimeError, re.error) as error:
        print(f"Could not {tool}: {error}", file=sys.stderr)
        return 1
    return 0
