import gzip
import tarfile

import pytest

from grantry.cli.errors import PluginError
from grantry.cli.unpacking import unpack
from tests.support.archives import archive


def pieces(data):
    return (data[at : at + 700] for at in range(0, len(data), 700))


def test_only_plain_files_inside_the_folder_are_written(tmp_path):
    (tmp_path / "private").write_text("mine")
    refused = {
        "../up": b"x",
        "..\\up": b"x",
        str(tmp_path / "absolute"): b"x",
        "C:/drive": b"x",
        "soft": str(tmp_path),
        "hard": (tarfile.LNKTYPE, "../private"),
        "pipe": (tarfile.FIFOTYPE, ""),
        "a/b.py/c": b"x",
        "a//b.py": b"again",
        "n" * 300: b"x",
        "huge": bytes(2000),
    }
    kept = {"./a/b.py": b"code", "twin": (tarfile.LNKTYPE, "./a/b.py"), "sub/.GIT/config": b"[core]"}
    folder = tmp_path / "files"
    members = kept | refused | {"soft/private": b"theirs"}
    assert unpack(pieces(archive(*members.items())), folder, 1000).keys() == refused.keys()
    written = {str(each.relative_to(tmp_path)): each for each in tmp_path.rglob("*") if each.is_file()}
    assert {name: path.read_text() for name, path in written.items()} == {
        "private": "mine",
        "files/a/b.py": "code",
        "files/twin": "code",
        "files/sub/_git/config": "[core]",
        "files/soft/private": "theirs",
    }


def test_an_archive_that_is_cut_short_is_an_error(tmp_path):
    with pytest.raises(PluginError, match="cannot be read"):
        unpack(pieces(gzip.decompress(archive(("a", bytes(9000))))[:5000]), tmp_path / "files", 10**6)
