"""Prepares a run's volume, once. Everything is built aside and put in place by one rename."""

import errno
import logging
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grantry.pod.folders import FolderError, copy_folder, prune, remove, unpack, walk
from grantry.protocol import mounts

MAX_COMMITTED_BYTES = 10 * 2**20  # a larger starter file stays out of git, which would store it twice

_log = logging.getLogger(__name__)


class Volume:
    def __init__(self, root: Path) -> None:
        self._root, self._draft = root, root / "draft"
        self._received = root / mounts.VOLUME_INCOMING / mounts.COPIED

    def is_prepared(self) -> bool:
        return (self._root / mounts.PREPARED).exists()

    def begin(self) -> None:
        """Clears away whatever a killed attempt left."""
        remove(self._draft)
        remove(self._received)
        self._received.mkdir(parents=True)

    def receive(self, archive: bytes, limit: int) -> None:
        unpack(archive, self._received, limit=limit)

    def start_from_received(self, exclude: list[str]) -> None:
        with self._drafting():
            workspace = self._draft / mounts.VOLUME_WORKSPACE
            # A repository's history could hold what is excluded, and its config could make git run anything.
            prune(self._received, [*exclude, ".git"])
            self._received.replace(workspace)
            _commit_everything(workspace)

    def continue_from(self, earlier: Path, limit: int) -> None:
        """An agent has touched these files, so they are only copied."""
        if not (earlier / mounts.PREPARED).exists():
            raise FolderError("the run that it resumes from has none")
        with self._drafting():
            for folder in (mounts.VOLUME_WORKSPACE, mounts.VOLUME_HOME):
                if left_out := copy_folder(earlier / folder, self._draft / folder, limit=limit):
                    _log.warning("Could not copy %d files, such as %a", len(left_out), left_out[0])

    @contextmanager
    def _drafting(self) -> Iterator[None]:
        try:
            for folder in (mounts.VOLUME_WORKSPACE, mounts.VOLUME_HOME, mounts.VOLUME_STATE):
                (self._draft / folder).mkdir(parents=True)
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise FolderError("its files do not fit the run's disk") from None
            raise
        (self._draft / mounts.PREPARED).rename(self._root / mounts.PREPARED)
        remove(self._draft)


def _commit_everything(workspace: Path) -> None:
    def git(*arguments: str) -> None:
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(["git", *arguments], cwd=workspace, env=env, capture_output=True)
        if done.returncode:
            raise FolderError(f"git failed: {done.stderr[-500:].decode(errors='replace').strip()}")

    large = [path for path, status in walk(workspace) if status.st_size > MAX_COMMITTED_BYTES]
    git("init", "--initial-branch=main", "--template=")
    with (workspace / ".git/config").open("a") as config:
        config.write("[user]\n\tname = Agent\n\temail = agent@grantry.invalid\n")
    (workspace / ".git/info").mkdir()
    patterns = "".join("/" + re.sub(r"[\\*?\[ \n]", "?", path) + "\n" for path in large)
    (workspace / ".git/info/exclude").write_bytes(os.fsencode(patterns))
    git("add", "--all")
    git("-c", "maintenance.auto=false", "commit", "--allow-empty", "--message=Starter files")
