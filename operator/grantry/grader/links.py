"""Leaves nothing in a workspace that could lead the grader out of it, or make it wait."""

import os
import stat
from itertools import takewhile
from pathlib import Path, PurePosixPath

from grantry.pod.folders import FolderError, prune, walk
from grantry.protocol.mounts import DATASETS, WORKSPACE

# Past the system's limit on paths a folder cannot be listed, yet a chain of links can still lead into it.
MAX_PATH_BYTES = 3000


def confined(path: str, target: str) -> str | None:
    """A target with the same meaning that stays inside the workspace or the datasets, or None.

    Decided on the text alone, because the grader's container resolves paths differently from ours.
    `..` may only come first, where it climbs real folders; so if every link passes, every chain does.
    """
    depth, goal = path.count("/"), PurePosixPath(target)
    climbs = len(list(takewhile(lambda part: part == "..", goal.parts)))
    if ".." in goal.parts[climbs:] or climbs > depth:
        return None
    if goal.is_relative_to(WORKSPACE):
        return str(PurePosixPath(*[".."] * depth, goal.relative_to(WORKSPACE)))
    return target if not goal.is_absolute() or goal.is_relative_to(DATASETS) else None


def sweep(workspace: Path) -> list[str]:
    """Deletes special files and links that lead outside, and returns their paths."""
    prune(workspace, [])  # also opens up folders, since one that cannot be listed could hide a link
    removed = []
    for path, status in walk(workspace):
        if len(os.fsencode(path)) > MAX_PATH_BYTES:
            raise FolderError(f"a path is longer than {MAX_PATH_BYTES:,} bytes")
        if stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode):
            continue
        entry = workspace / path
        target = str(entry.readlink()) if stat.S_ISLNK(status.st_mode) else None
        kept = confined(path, target) if target else None
        if kept is None:
            entry.unlink()
            removed.append(path)
        elif kept != target:
            entry.unlink()
            entry.symlink_to(kept)
    return removed
