"""Unpacks an archive whose contents an agent chose."""

import io
import shutil
import tarfile
from collections.abc import Buffer, Iterator
from pathlib import Path, PureWindowsPath

from grantry.cli.errors import PluginError

GIT_FOLDER = "_git"  # git, and so a shell's prompt, would run what a `.git` tells it to


class _Stream(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()

    def readinto(self, buffer: Buffer) -> int:
        while not (count := self._piece.readinto(buffer)) and (piece := next(self._pieces, None)) is not None:
            self._piece = io.BytesIO(piece)
        return count


def _place(folder: Path, name: str) -> Path:
    path = PureWindowsPath(name)  # knows both separators, and drives
    if path.anchor or ".." in path.parts:
        raise ValueError("outside the folder")
    return folder.joinpath(
        *(GIT_FOLDER if part.lower().rstrip(". ") in (".git", "git~1") else part for part in path.parts)
    )


def _create(member: tarfile.TarInfo, folder: Path) -> Path:
    """Makes the member's empty file or its hard link, or raises why not."""
    if member.issym():
        raise ValueError(f"a link to {member.linkname}")
    if not member.isreg() and not member.islnk():
        raise ValueError("not a regular file")
    target = _place(folder, member.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    if member.islnk():
        target.hardlink_to(_place(folder, member.linkname))
    else:
        target.touch(exist_ok=False)
    return target


def _files(tar: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    while member := tar.next():
        tar.members.clear()  # type: ignore[attr-defined]  # or it would remember a whole workspace's
        if not member.isdir():
            yield member


def unpack(pieces: Iterator[bytes], folder: Path, room: int) -> dict[str, str]:
    """Writes at most `room` bytes of plain files, none executable. Returns the rest, each with the reason."""
    skipped = {}
    folder.mkdir()
    try:
        with tarfile.open(fileobj=_Stream(pieces), mode="r|*", bufsize=2**16) as tar:
            for member in _files(tar):
                try:
                    if member.size > room:
                        raise ValueError("larger than the space that the run had")
                    target = _create(member, folder)
                except (OSError, ValueError) as error:
                    skipped[member.name.removeprefix("./")] = getattr(error, "strerror", None) or str(error)
                    continue
                if member.isreg() and (source := tar.extractfile(member)):
                    room -= member.size
                    with target.open("wb") as file:
                        shutil.copyfileobj(source, file)
    except (tarfile.TarError, TypeError) as error:  # the second, for a gzip header that is cut short
        raise PluginError(f"The archive of the run's files cannot be read: {error}.") from error
    for _ in pieces:  # a sender that failed says so by breaking off
        pass
    return skipped
