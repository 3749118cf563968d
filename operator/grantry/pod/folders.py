"""Unpacks, copies and prunes folders that nobody has vouched for. No link is followed."""

import errno
import io
import os
import shutil
import stat
import sys
import tarfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

MAX_FILES = 1_000_000
MAX_PATH_MEMORY = 200 * 2**20  # of all paths together: a million long ones would not fit our containers


class FolderError(Exception):
    """The files are too large, too many, or would land outside their folder."""


def walk(
    root: Path, enter: Callable[[str], bool] = lambda _: True, memory: int | None = None
) -> Iterator[tuple[str, os.stat_result]]:
    """Relative paths with their status, shallowest first. Skips what vanishes or cannot be listed."""
    folders, room = deque([""]), memory or MAX_PATH_MEMORY
    while folders:
        prefix = folders.popleft()
        try:
            entries = os.scandir(f"{root}/{prefix}")
        except OSError:
            continue
        with entries:
            for entry in entries:
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                path = prefix + entry.name
                if (room := room - sys.getsizeof(path)) < 0:
                    raise FolderError("the files' paths are too long, taken together")
                yield path, status
                if stat.S_ISDIR(status.st_mode) and enter(path):
                    folders.append(path + "/")


def open_regular(path: Path) -> io.BufferedReader:
    """Raises OSError for a link, a FIFO or anything else that reading could be led astray by or block on."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{path.name} is not a regular file")
    return os.fdopen(descriptor, "rb")


def is_excluded(path: str, globs: Sequence[str]) -> bool:
    """A glob with no slash inside matches a name at any depth; any other matches the path from the top."""
    name = path.rpartition("/")[2]
    for glob in globs:
        pattern = glob.strip().rstrip("/")
        if "/" not in pattern and fnmatchcase(name, pattern):
            return True
        pattern = pattern.removeprefix("./").lstrip("/")
        if fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("**/", "")):
            return True
    return False


def _check_size(size: int, count: int, limit: int) -> None:
    if size > limit:
        raise FolderError(f"the files take more than {limit:,} bytes")
    if count > MAX_FILES:
        raise FolderError(f"there are more than {MAX_FILES:,} files")


def unpack(archive: bytes, destination: Path, *, limit: int) -> None:
    destination.mkdir(parents=True, exist_ok=True)
    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as members:
            for count, member in enumerate(members, 1):
                size += member.size
                _check_size(size, count, limit)
                members.extract(member, destination, filter="data")
    except (tarfile.TarError, EOFError, zlib.error, KeyError, OSError, RecursionError) as error:
        if getattr(error, "errno", None) in (errno.EIO, errno.ENOSPC, errno.EROFS):
            raise  # the volume's fault, and not the archive's
        raise FolderError(f"the archive is unusable: {error}") from None


def copy_folder(source: Path, destination: Path, *, limit: int) -> list[str]:
    """Links stay links. Returns what was left out: special files, and files that cannot be read."""
    destination.mkdir(parents=True, exist_ok=True)
    left_out, size = [], 0
    copies: dict[int, str] = {}  # of files with several names, which take their space once
    for count, (path, status) in enumerate(walk(source), 1):
        origin, target = source / path, destination / path
        size += status.st_size if stat.S_ISREG(status.st_mode) and status.st_ino not in copies else 0
        _check_size(size, count, limit)
        if len(os.fsencode(target)) >= os.pathconf("/", "PC_PATH_MAX"):
            left_out.append(path)
        elif stat.S_ISDIR(status.st_mode):
            target.mkdir()
        elif stat.S_ISLNK(status.st_mode):
            target.symlink_to(origin.readlink())
        elif status.st_ino in copies:
            target.hardlink_to(destination / copies[status.st_ino])
        elif stat.S_ISREG(status.st_mode) and os.access(origin, os.R_OK):
            shutil.copyfile(origin, target)
            target.chmod(status.st_mode & 0o777 | 0o600)
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
            if status.st_nlink > 1:
                copies[status.st_ino] = path
        else:
            left_out.append(path)
    return left_out


def prune(folder: Path, exclude: Sequence[str]) -> None:
    """Deletes what the globs match, and makes the rest writable: files from an image often are not."""
    _make_writable(folder)
    for path, _ in walk(folder):
        if is_excluded(path, exclude):
            remove(folder / path)


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    else:
        _make_writable(path)
        shutil.rmtree(path)


def _make_writable(folder: Path) -> None:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        folder.chmod(0o755)
    for path, status in walk(folder):
        needed = 0o700 if stat.S_ISDIR(status.st_mode) else 0o600
        if not stat.S_ISLNK(status.st_mode) and status.st_mode & needed != needed:
            (folder / path).chmod(status.st_mode & 0o777 | needed)
