"""Chooses which of a workspace's files the library keeps: source first, then the smallest."""

import io
import os
import stat
import tarfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from grantry.grader.results import encodable
from grantry.pod.folders import FolderError, open_regular, walk
from grantry.pod.gateway import Gateway
from grantry.protocol.library import (
    KEPT_FILES_PATH,
    MAX_KEPT_BYTES,
    MAX_KEPT_FILE_BYTES,
    MAX_KEPT_FILES,
    MAX_KEPT_PATH,
    MAX_LEFT_OUT_LISTED,
    Inventory,
    KeptFile,
    KeptFiles,
    LeftOut,
)

MAX_EXAMINED = 50_000  # shallowest first: the grader's time is running

_TOOLS_FOLDERS = {".git", ".venv", "venv", "node_modules", "site-packages", "__pycache__", ".cache"}
_SOURCE = {
    *(".py", ".sh", ".ipynb", ".c", ".cc", ".cpp", ".h", ".hpp", ".cu", ".cuh", ".rs", ".go", ".java", ".jl"),
    *(".r", ".js", ".ts", ".lean", ".sql", ".toml", ".yaml", ".yml", ".cfg", ".ini", ".md", ".tex", ".patch"),
    *("makefile", "dockerfile", "requirements.txt", "cmakelists.txt"),
}


def _belongs_to_tools(path: str) -> bool:
    return path.rpartition("/")[2] in _TOOLS_FOLDERS


def _precedence(entry: tuple[str, os.stat_result]) -> tuple[bool, int, int, str]:
    """Among source files the shallow ones come first, so that a cloned repository crowds out nothing."""
    path, status = entry
    name = PurePosixPath(path.lower())
    source = name.suffix in _SOURCE or name.name in _SOURCE
    return not source, path.count("/") if source else 0, status.st_size, path


def _objection(path: str, status: os.stat_result, room: int, kept: int) -> str | None:
    if stat.S_ISDIR(status.st_mode):
        return "a folder of installed packages, caches or history"
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    if len(path) > MAX_KEPT_PATH or encodable(path) != path:
        return f"its path is over {MAX_KEPT_PATH} characters, or not UTF-8"
    if status.st_size > MAX_KEPT_FILE_BYTES:
        return f"larger than {MAX_KEPT_FILE_BYTES // 2**20} MiB"
    if status.st_size > room or kept >= MAX_KEPT_FILES:
        return f"past the limit of {MAX_KEPT_BYTES // 2**20} MiB in {MAX_KEPT_FILES:,} files"
    return None


def _entries(workspace: Path, left_out: list[LeftOut]) -> Iterator[tuple[str, os.stat_result]]:
    entries = walk(workspace, lambda folder: not _belongs_to_tools(folder))
    try:
        for path, status in islice(entries, MAX_EXAMINED):
            if not stat.S_ISDIR(status.st_mode) or _belongs_to_tools(path):
                yield path, status
        if not next(entries, None):
            return
    except FolderError:
        pass
    left_out.append(LeftOut(path="...", size=0, reason="the deepest files: too many to examine"))


def gather(workspace: Path) -> KeptFiles:
    files: list[KeptFile] = []
    left_out: list[LeftOut] = []
    packed, room = io.BytesIO(), MAX_KEPT_BYTES
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=3) as archive:
        for path, status in sorted(_entries(workspace, left_out), key=_precedence):
            if not (reason := _objection(path, status, room, len(files))):
                member = tarfile.TarInfo(path)
                member.size, member.mtime = status.st_size, max(0, int(status.st_mtime))
                member.mode = 0o755 if status.st_mode & stat.S_IXUSR else 0o644
                try:
                    with open_regular(workspace / path) as file:
                        archive.addfile(member, file)
                except PermissionError:
                    reason = "unreadable"
            if reason:
                shown = encodable(path)[:MAX_KEPT_PATH]
                left_out.append(LeftOut(path=shown, size=status.st_size, reason=reason))
            else:
                files.append(KeptFile(path=path, size=status.st_size))
                room -= status.st_size
    inventory = Inventory(
        files=sorted(files, key=lambda each: each.path),
        left_out=left_out[:MAX_LEFT_OUT_LISTED],
        more_left_out=len(left_out[MAX_LEFT_OUT_LISTED:]),
    )
    return KeptFiles(inventory=inventory, archive=packed.getvalue())


async def keep(client: Gateway, workspace: Path) -> None:
    """`workspace` is the agent's own, on its volume: no grader has been near it."""
    await client.post(KEPT_FILES_PATH, gather(workspace))
