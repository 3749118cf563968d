import io
import os
import tarfile

from grantry.grader import kept_files
from grantry.protocol.library import KeptFiles


def kept_from(workspace, files):
    for path, content in files.items():
        (workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (workspace / path).write_bytes(content)
    kept = KeptFiles.model_validate_json(kept_files.gather(workspace).model_dump_json())
    with tarfile.open(fileobj=io.BytesIO(kept.archive)) as archive:
        contents = {each.name: archive.extractfile(each).read() for each in archive}
    assert sorted(contents) == [each.path for each in kept.inventory.files]
    return contents, {each.path: each.reason for each in kept.inventory.left_out}


def test_source_is_kept_before_data_and_the_rest_is_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(kept_files, "MAX_KEPT_BYTES", 100)
    monkeypatch.setattr(kept_files, "MAX_KEPT_FILE_BYTES", 70)
    source = {"Train.PY": 60 * b"x", "lib/Makefile": 30 * b"y"}
    others = {
        "a.log": b"12345",
        "b.npz": 20 * b"z",
        "huge.py": 71 * b"z",
        ".git/config": b"",
        ".venv/a.py": b"",
    }
    contents, left_out = kept_from(tmp_path, source | others)
    assert contents == source | {"a.log": b"12345"}
    assert left_out.keys() == {"b.npz", "huge.py", ".git", ".venv"}
    assert "larger" in left_out["huge.py"] and "past the limit" in left_out["b.npz"]


def test_no_link_is_followed_and_no_odd_file_stops_it(tmp_path):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    (tmp_path / "secret.py").write_text("withheld")
    (workspace / "link.py").symlink_to(tmp_path / "secret.py")
    (workspace / "up").symlink_to(tmp_path)
    os.mkfifo(workspace / "pipe.py")
    contents, left_out = kept_from(
        workspace, {"\udcff.py": b"", "/".join(3 * [200 * "d"]): b"", "é\n.py": b"1"}
    )
    assert contents == {"é\n.py": b"1"}
    assert len(left_out) == 5


def test_a_flood_of_files_is_cut_short_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(kept_files, "MAX_EXAMINED", 10)
    monkeypatch.setattr(kept_files, "MAX_KEPT_FILES", 3)
    contents, left_out = kept_from(tmp_path, {"main.py": b"1"} | {f"out/{n}.py": b"" for n in range(30)})
    assert "main.py" in contents and len(contents) == 3
    assert "too many" in left_out["..."]


def test_a_missing_workspace_keeps_nothing(tmp_path):
    assert kept_from(tmp_path / "gone", {}) == ({}, {})
