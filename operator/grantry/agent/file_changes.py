"""Finds the files that changed in the workspace, by their status alone; only those are read."""

import hashlib
import itertools
import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from grantry.pod.folders import FolderError, open_regular, walk
from grantry.protocol.record import MAX_LISTED_FILES, Changes, FileChange

MAX_WATCHED_FILES = 200_000
MAX_PATH_MEMORY = 24 * 2**20  # a command that could exhaust ours would leave no record
MAX_HASHED_BYTES = 2**30
MAX_LISTED_CHARACTERS = 600_000  # of paths, which keeps an entry within its size

# A path's size and change time. A program can set a file's modification time, but not its change time.
type Index = dict[str, list[int]]


def _by_depth(path: str) -> tuple[int, str]:
    return path.count("/"), path


def _listed(changed: list[str], before: Index) -> list[str]:
    """As many as an entry holds: in turn the shallowest, and the one that was untouched for longest.

    The starter files are the oldest, so no number of other changes can hide a change to them.
    """
    oldest = sorted((path for path in changed if path in before), key=lambda path: before[path][1])
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(oldest, sorted(changed, key=_by_depth)))
    chosen = list(dict.fromkeys(filter(None, in_turn)))[:MAX_LISTED_FILES]
    fitting = sum(total <= MAX_LISTED_CHARACTERS for total in itertools.accumulate(map(len, chosen)))
    return sorted(chosen[:fitting], key=_by_depth)


class ChangeTracker:
    def __init__(self, workspace: Path, state: Path) -> None:
        """`state` outlives the pod and is out of the sandbox's reach."""
        self.workspace, self._file = workspace, state / "index"
        self._known: Index
        try:
            self._known, self._unsaved = json.loads(self._file.read_bytes()), False
        except (FileNotFoundError, ValueError):
            self._known, self._unsaved = self._scan()[0], True

    def _scan(self) -> tuple[Index, bool]:
        """Also says whether there is more than can be watched."""
        found = walk(self.workspace, lambda folder: folder != ".git", MAX_PATH_MEMORY)
        index: Index = {}
        with suppress(FolderError):
            for path, status in itertools.islice(found, MAX_WATCHED_FILES):
                if not stat.S_ISDIR(status.st_mode):
                    index[path] = [status.st_size, status.st_ctime_ns]
            return index, next(found, None) is not None
        return index, True

    def changes(self, hashing_seconds: float) -> Changes:
        """Since the last call. The shallowest paths are listed first, and the smallest files hashed first."""
        before, (now, overflowed) = self._known, self._scan()
        if now == before:
            return Changes(incomplete=overflowed)
        self._known, self._unsaved = now, True
        changed = [path for path, status in now.items() if before.get(path) != status]
        changed += before.keys() - now.keys()
        listed = _listed(changed, before)

        deadline = time.monotonic() + hashing_seconds
        present = sorted((path for path in listed if path in now), key=now.__getitem__)
        hashes = {path: self._hash(path, deadline) for path in present if now[path][0] <= MAX_HASHED_BYTES}
        files = [
            FileChange(
                path=os.fsencode(path).decode(errors="replace"),
                change="Deleted" if path not in now else "Modified" if path in before else "Added",
                size=now[path][0] if path in now else 0,
                sha256=hashes.get(path),
            )
            for path in listed
        ]
        return Changes(files=files, incomplete=overflowed or len(listed) < len(changed))

    def _hash(self, path: str, deadline: float) -> str | None:
        digest = hashlib.sha256()
        with suppress(OSError), open_regular(self.workspace / path) as file:
            while time.monotonic() < deadline:
                if not (chunk := file.read(2**20)):
                    return digest.hexdigest()
                digest.update(chunk)
        return None

    def save(self) -> None:
        """Call it once the changes are recorded: after a crash they are then reported again, not lost."""
        if self._unsaved:
            with suppress(OSError):  # the agent may have filled the volume
                draft = self._file.with_suffix(".draft")
                draft.write_text(json.dumps(self._known))
                draft.replace(self._file)
                self._unsaved = False
