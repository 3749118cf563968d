import subprocess

import pytest

from grantry.agent import volume as volumes
from grantry.agent.volume import Volume
from grantry.pod.folders import FolderError


def received(root, files):
    root.mkdir(exist_ok=True)
    volume = Volume(root)
    volume.begin()
    for name, content in files.items():
        (root / "incoming/files" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "incoming/files" / name).write_text(content)
    return volume


def git(root, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=root / "run/workspace", text=True).split()


def test_starter_files_are_committed_less_what_is_excluded_or_large(tmp_path, monkeypatch):
    monkeypatch.setattr(volumes, "MAX_COMMITTED_BYTES", 100)
    files = {"train.py": "", "idea_hint.txt": "", ".git/config": "[core]", "data/[a] b.bin": "x" * 101}
    volume = received(tmp_path, files)
    volume.start_from_received(["idea_*"])
    assert volume.is_prepared() and (tmp_path / "run/home").is_dir()
    assert git(tmp_path, "ls-files") == ["train.py"] and git(tmp_path, "status", "--porcelain") == []
    assert (tmp_path / "run/workspace/data/[a] b.bin").exists() and not list(tmp_path.rglob("idea_*"))


def test_an_attempt_that_dies_halfway_leaves_nothing_for_the_next(tmp_path, monkeypatch):
    volume = received(tmp_path, {"first": ""})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(volumes, "_commit_everything", lambda _: 1 / 0)
        volume.start_from_received([])
    assert not volume.is_prepared()
    received(tmp_path, {"second": ""}).start_from_received([])
    assert git(tmp_path, "ls-files") == ["second"]


def test_an_earlier_run_is_copied_and_none_of_it_is_run(tmp_path, monkeypatch):
    received(tmp_path / "earlier", {"model.py": "v1"}).start_from_received([])
    (tmp_path / "earlier/run/home/package").touch()
    (tmp_path / "earlier/run/state/index").touch()
    monkeypatch.delattr(subprocess, "Popen")
    received(tmp_path / "later", {}).continue_from(tmp_path / "earlier", 10**6)
    assert (tmp_path / "later/run/workspace/model.py").read_text() == "v1"
    assert (tmp_path / "later/run/home/package").exists() and not (
        tmp_path / "later/run/state/index"
    ).exists()


def test_an_earlier_run_without_a_workspace_is_refused(tmp_path):
    with pytest.raises(FolderError, match="resumes from has none"):
        received(tmp_path, {}).continue_from(tmp_path / "nothing", 10**6)
