import hashlib
import os
import time

import pytest

from grantry.agent import file_changes
from grantry.agent.file_changes import ChangeTracker


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace/.git").mkdir(parents=True)
    for name in ("kept", "edited", "deleted"):
        (tmp_path / "workspace" / name).write_text("old")
    time.sleep(0.02)  # change times advance by the kernel's tick
    return tmp_path / "workspace"


def seen(tracker, seconds=5):
    return {file.path: (file.change, file.sha256) for file in tracker.changes(seconds).files}


def test_changes_are_reported_once_with_their_hashes(workspace):
    tracker, new = ChangeTracker(workspace, workspace.parent), hashlib.sha256(b"new").hexdigest()
    before = (workspace / "edited").stat()
    (workspace / "sub").mkdir()
    for name in ("edited", "sub/added", ".git/index"):
        (workspace / name).write_text("new")
    os.utime(workspace / "edited", ns=(before.st_atime_ns, before.st_mtime_ns))
    (workspace / "deleted").unlink()
    assert seen(tracker) == {
        "edited": ("Modified", new),
        "sub/added": ("Added", new),
        "deleted": ("Deleted", None),
    }
    assert seen(tracker) == {}


def test_links_and_fifos_are_listed_but_never_read(workspace):
    tracker = ChangeTracker(workspace, workspace.parent)
    (workspace.parent / "outside").write_text("private")
    (workspace / "link").symlink_to(workspace.parent / "outside")
    (workspace / "loop").symlink_to(workspace.parent)
    os.mkfifo(workspace / "fifo")
    assert seen(tracker) == dict.fromkeys(("link", "loop", "fifo"), ("Added", None))


def test_what_a_killed_attempt_did_not_record_is_found_by_the_next(workspace):
    (workspace / os.fsdecode(b"odd-\xff")).touch()
    first = ChangeTracker(workspace, workspace.parent)
    first.save()
    (workspace / os.fsdecode(b"late-\xff")).touch()
    first.changes(5)
    assert list(seen(ChangeTracker(workspace, workspace.parent))) == ["late-\N{REPLACEMENT CHARACTER}"]


def test_too_many_changes_are_cut_from_the_deepest(workspace, monkeypatch):
    monkeypatch.setattr(file_changes, "MAX_LISTED_FILES", 2)
    tracker = ChangeTracker(workspace, workspace.parent)
    (workspace / "a").mkdir()
    for name in ("a/1", "a/2", "results.json"):
        (workspace / name).touch()
    changes = tracker.changes(5)
    assert [file.path for file in changes.files] == ["results.json", "a/1"] and changes.incomplete


def test_hashing_stops_when_its_time_is_up(workspace):
    tracker = ChangeTracker(workspace, workspace.parent)
    (workspace / "late").write_text("x")
    assert seen(tracker, seconds=0) == {"late": ("Added", None)}


def test_no_number_of_changes_hides_one_to_a_starter_file(workspace, monkeypatch):
    monkeypatch.setattr(file_changes, "MAX_LISTED_FILES", 4)
    (workspace / "src").mkdir()
    (workspace / "src/evaluate.py").touch()
    tracker = ChangeTracker(workspace, workspace.parent)
    decoys = [f"decoy-{number}" for number in range(10)]
    for names in (decoys, [*decoys, "src/evaluate.py"]):
        time.sleep(0.02)
        for name in names:
            (workspace / name).write_text("new")
        changes = seen(tracker)
    assert (len(changes), changes["src/evaluate.py"][0]) == (4, "Modified")


def test_long_paths_are_watched_only_as_far_as_memory_allows(workspace, monkeypatch):
    monkeypatch.setattr(file_changes, "MAX_PATH_MEMORY", 2000)
    tracker = ChangeTracker(workspace, workspace.parent)
    (workspace / "results.json").touch()
    (folder := workspace / ("d" * 250)).mkdir()
    for number in range(20):
        (folder / str(number)).touch()
    changes = tracker.changes(5)
    assert (changes.incomplete, changes.files[0].path) == (True, "results.json")
    assert len(changes.files) < 10
