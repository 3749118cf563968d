import io
import os
import random
import tarfile

import pytest
from click.testing import CliRunner

from grantry.cli.documents import documents_in
from grantry.cli.errors import PluginError
from grantry.cli.main import plugin
from grantry.cli.verbs.task import archives
from grantry.cli.verbs.task.archives import pack
from grantry.cli.verbs.task.folders import leaks, read_folder
from grantry.pod.folders import FolderError, unpack
from tests.support.task_folders import task_folder

FILES = {"starter/train.py": "print(1)", "starter/data/a b.txt": "é\r\n", "grader/labels.txt": "0 1 4 9"}


def test_an_archive_depends_on_the_contents_alone(tmp_path):
    one = task_folder(tmp_path / "one", FILES)
    litter = {"starter/.git/config": "", "starter/__pycache__/a.pyc": "", "starter/big.ckpt": ""}
    other = task_folder(tmp_path / "other", dict(reversed(FILES.items())) | litter)
    os.utime(other / "starter/train.py", (1, 1))
    (other / "starter/train.py").chmod(0o600)
    assert pack(read_folder(one).starter) == pack(archives.list_files(other / "starter", ["*.ckpt"]))
    (other / "starter/train.py").chmod(0o700)
    assert pack(read_folder(one).starter) != pack(archives.list_files(other / "starter", ["*.ckpt"]))


def test_what_is_packed_unpacks_alike_with_shared_files_copied(tmp_path):
    folder = task_folder(tmp_path / "task", FILES)
    (folder / "grader/data").symlink_to("../starter/data")
    (folder / "grader/empty").mkdir()
    unpack(pack(read_folder(folder).grader), tmp_path / "out", limit=100)
    assert (tmp_path / "out/data/a b.txt").read_bytes() == "é\r\n".encode()
    assert sorted(each.name for each in (tmp_path / "out").iterdir()) == ["data", "empty", "labels.txt"]


@pytest.mark.parametrize(
    "target", ["../grader/labels.txt", "../task.yaml", ".", "data/..", "nowhere", "link"]
)
def test_a_starter_link_cannot_lead_out_or_in_circles(tmp_path, target):
    folder = task_folder(tmp_path / "task", FILES)
    (folder / "starter/link").symlink_to(target)
    with pytest.raises(PluginError, match="starter/link"):
        read_folder(folder)


def test_a_folder_past_the_limits_is_refused_by_the_name_of_the_cause(tmp_path, monkeypatch):
    folder = task_folder(tmp_path / "task", FILES)
    with (folder / "starter/model.bin").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(PluginError, match=r"1,024 MiB; model\.bin"):
        read_folder(folder)
    (folder / "starter/model.bin").write_bytes(random.Random(0).randbytes(2**20 + 1))
    monkeypatch.setattr(archives, "MAX_BUNDLE_BYTES", 2**20)
    with pytest.raises(PluginError, match=r"The largest is .*model\.bin"):
        pack(read_folder(folder).starter)


def test_a_damaged_or_escaping_bundle_is_an_error_of_the_task(tmp_path):
    whole = pack(
        read_folder(
            task_folder(tmp_path / "task", {"starter/a": random.Random(0).randbytes(50_000).hex()})
        ).starter
    )
    escaping = io.BytesIO()
    with tarfile.open(fileobj=escaping, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../outside"))
    for damaged in (whole[:30_000], whole[:30_000] + b"\xff" * 9000, escaping.getvalue(), b"text"):
        with pytest.raises(FolderError):
            unpack(damaged, tmp_path / "out", limit=2**20)
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        ({"hints": "x"}, "spec.hints: Extra inputs"),
        ({"grader": {"command": ["x"], "files": {"exclude": ["a"]}}}, "has no grader/"),
        ({"subtasks": [{"name": "a", "metrics": [{"name": "b", "path": "a-b"}]}]}, "not a JMESPath"),
    ],
)
def test_a_mistake_in_the_manifest_is_named(tmp_path, spec, fault):
    with pytest.raises(PluginError, match=fault):
        read_folder(task_folder(tmp_path / "task", **spec))


def test_anchors_and_merges_mean_what_they_do_in_any_yaml():
    text = "base: [[&a {x: 1}, &b {<<: *a, x: 2}]]\nlater: {<<: *b, y: 3}"
    assert documents_in(text) == [{"base": [[{"x": 1}, {"x": 2}]], "later": {"x": 2, "y": 3}}]


WITHHELD = {
    "hint": "Rehearse every class equally, from a few typical images of it.",
    "network": {"block": ["example.org/answer", "*secret*recipe*"]},
    "subtasks": [{"name": "a", "metrics": [{"name": "b", "path": "b", "baseline": 0.2, "reference": 0.948}]}],
}


@pytest.mark.parametrize(
    ("text", "leak"),
    [
        ("# rehearse EVERY class equally\r\n# from a few typical images", "repeats the hint"),
        ("best = 0.9480", "gives the reference of b in a: 0.9480"),
        ("It reached 94.8%.", "gives the reference"),
        ("See https://www.Example.org/answer.pdf.", "names a blocked address"),
        ("The Secret Recipe, 2025", "matches a glob"),
        ("0 1 4 9", "is the same as grader/labels.txt"),
        ("Rehearse every class. 0.2 10.948 0.9481 v0.948.1 example.org/question", None),
        ("A secret.\nA recipe.", None),
        ("0.948," + "0.123," * 3000, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_leaks_in_a_starter_file(tmp_path, text, leak):
    found = list(leaks(read_folder(task_folder(tmp_path / "task", FILES | {"starter/x": text}, **WITHHELD))))
    assert [each.startswith(f"starter/x {leak}") for each in found] == [True] * bool(leak)


def test_check_fails_on_a_leak_in_the_description_but_not_on_a_file_shared_by_a_link(tmp_path):
    def check(folder, *options):
        return CliRunner().invoke(plugin, ["task", "check", "--leaks-only", str(folder), *options])

    clean = task_folder(tmp_path / "clean", FILES, **WITHHELD)
    (clean / "grader/train.py").symlink_to("../starter/train.py")
    assert (check(clean).exit_code, check(clean).stdout) == (0, "No leak was found.\n")
    leaky = check(task_folder(tmp_path / "leaky", description="Beat 0.948.", **WITHHELD))
    assert leaky.exit_code == 1 and "The description gives the reference" in leaky.stderr
    assert [check(tmp_path / "leaky", f"--allow={text}").exit_code for text in ("0.948", "hint")] == [0, 1]
