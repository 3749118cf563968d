"""Lists a folder's files, and packs them so that the same contents always give the same bytes."""

import gzip
import io
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from grantry.cli.errors import PluginError
from grantry.pod.folders import is_excluded
from grantry.protocol.bundles import MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES, MAX_UNPACKED_BYTES

type Listing = dict[str, Path]
"""From the path of each file or folder in an archive to where it really is."""

_LITTER = (".git", "__pycache__", ".DS_Store", "Thumbs.db")
_ADVICE = "Exclude some, or put them in an image or a dataset."


def _entries(
    prefix: str, ancestors: list[Path], within: list[Path], exclude: Sequence[str]
) -> Iterator[tuple[str, Path]]:
    for entry in sorted(ancestors[-1].iterdir(), key=lambda each: each.name):
        name = prefix + entry.name
        if entry.name in _LITTER or is_excluded(name, exclude):
            continue
        if not (entry.is_file() or entry.is_dir()):
            raise PluginError(f"{entry} is a broken link or a special file. Remove or exclude it.")
        real = entry.resolve() if entry.is_symlink() else entry
        if real != entry and (real in ancestors or not any(map(real.is_relative_to, within))):
            allowed = " and ".join(map(str, within))
            raise PluginError(
                f"The link {entry} makes a loop or leads outside {allowed}. Remove or exclude it."
            )
        yield name, real
        if real.is_dir():
            yield from _entries(f"{name}/", [*ancestors, real], within, exclude)


def list_files(folder: Path, exclude: Sequence[str], shared: Path | None = None) -> Listing:
    """Links are followed, as long as they stay in the folder or lead into `shared`."""
    within = [each.resolve() for each in (folder, shared) if each]
    listing, size = {}, 0
    for name, real in _entries("", within[:1], within, exclude):
        listing[name] = real
        size += real.stat().st_size if real.is_file() else 0
        if size > MAX_UNPACKED_BYTES or len(listing) > MAX_BUNDLE_FILES:
            limit = f"{MAX_BUNDLE_FILES:,} files or {MAX_UNPACKED_BYTES // 2**20:,} MiB"
            raise PluginError(f"{folder} holds more than {limit}; {name} passes the limit. {_ADVICE}")
    return listing


class _Bounded(io.BytesIO):
    def write(self, data: object, /) -> int:
        assert isinstance(data, bytes)
        if self.tell() + len(data) > MAX_BUNDLE_BYTES:
            raise OverflowError
        return super().write(data)


def pack(listing: Listing) -> bytes:
    """With no times or owners, and of a file's mode only whether it can be run."""
    packed = _Bounded()
    try:
        with (
            gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as zipped,
            tarfile.open(fileobj=zipped, mode="w") as archive,
        ):
            for name, real in listing.items():
                member = tarfile.TarInfo(name)
                if real.is_dir():
                    member.type, member.mode = tarfile.DIRTYPE, 0o755
                    archive.addfile(member)
                    continue
                status = real.stat()
                member.size, member.mode = status.st_size, 0o755 if status.st_mode & 0o100 else 0o644
                with real.open("rb") as file:
                    archive.addfile(member, file)
    except OverflowError:
        largest = max(listing.values(), key=lambda real: real.stat().st_size)
        raise PluginError(
            f"The files take more than {MAX_BUNDLE_BYTES // 2**20} MiB when compressed. "
            f"The largest is {largest}. {_ADVICE}"
        ) from None
    return packed.getvalue()
