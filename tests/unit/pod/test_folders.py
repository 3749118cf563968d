import os

import pytest

from grantry.pod.folders import FolderError, copy_folder, is_excluded, prune, unpack
from tests.support.archives import archive


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"


@pytest.mark.parametrize("members", [[("../escaped", b"x")], [("up", ".."), ("up/escaped", b"x")]])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, members):
    with pytest.raises(FolderError, match="unusable"):
        unpack(archive(*members), tmp_path / "inside", limit=100)
    assert not (tmp_path / "escaped").exists()


def test_an_archive_past_the_limit_is_refused_before_it_is_written(tmp_path):
    with pytest.raises(FolderError, match="more than 1,000 bytes"):
        unpack(archive(("small", b"x"), ("large", bytes(10**6))), tmp_path, limit=1000)
    assert [path.name for path in tmp_path.iterdir()] == ["small"]


def test_a_copy_keeps_links_as_links_and_leaves_out_special_files(source, tmp_path):
    (source / "bin").mkdir()
    (source / "bin/tool").write_text("x" * 60)
    (source / "bin/tool").chmod(0o4555)
    (source / "same").hardlink_to(source / "bin/tool")
    (source / "link").symlink_to(tmp_path)
    os.mkfifo(source / "fifo")
    assert copy_folder(source, tmp_path / "copy", limit=100) == ["fifo"]
    assert (tmp_path / "copy/link").readlink() == tmp_path
    assert (tmp_path / "copy/bin/tool").stat().st_mode & 0o7777 == 0o755
    assert (tmp_path / "copy/same").samefile(tmp_path / "copy/bin/tool")


def test_a_sparse_file_cannot_fill_the_disk(source, tmp_path):
    with (source / "sparse").open("wb") as file:
        file.truncate(2**40)
    with pytest.raises(FolderError, match="more than"):
        copy_folder(source, tmp_path / "copy", limit=2**20)
    assert not (tmp_path / "copy/sparse").exists()


@pytest.mark.parametrize(
    ("glob", "excluded", "kept"),
    [
        ("hint.txt", ["hint.txt", "docs/hint.txt"], ["a-hint.txt"]),
        ("/hint.txt", ["hint.txt"], ["docs/hint.txt"]),
        ("./grading/", ["grading"], ["src/grading"]),
        ("**/*.ans", ["a.ans", "x/y/a.ans"], ["a.answer"]),
        ("data/test_*", ["data/test_1.csv"], ["data/train.csv"]),
        ("grading/**", ["grading/a", "grading/b/c"], ["grade.py"]),
    ],
)
def test_globs(glob, excluded, kept):
    assert [path for path in excluded + kept if is_excluded(path, [glob])] == excluded


def test_pruning_deletes_a_link_and_not_its_target(source, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/hint").touch()
    (source / "hint").symlink_to(tmp_path / "outside")
    (source / "other").symlink_to(tmp_path / "outside")
    (source / "locked").touch(0o444)
    prune(source, ["hint"])
    assert sorted(path.name for path in source.iterdir()) == ["locked", "other"]
    assert (tmp_path / "outside/hint").exists() and (source / "locked").stat().st_mode & 0o200
