"""The grader's stages on real folders, with the real runner between them."""

import os
import subprocess
import sys

import pytest

from grantry.api.task import Files, Grader, GraderLimits
from grantry.grader.scratch_volume import ScratchVolume
from grantry.pod import folders
from grantry.pod.gate import install_runner
from grantry.pod.program import TaskFaultError
from grantry.protocol import scratch
from grantry.protocol.mounts import VOLUME_HOME, VOLUME_WORKSPACE
from tests.support.archives import archive

LIMIT = 2**20
BRIEF = {"seconds": 0.5, "duration": "1s"}


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner")
    install_runner(folder)
    return folder


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "volume" / VOLUME_HOME).mkdir(parents=True)
    (folder := tmp_path / "volume" / VOLUME_WORKSPACE).mkdir()
    return folder


@pytest.fixture
def grade(tmp_path, runner, workspace):
    root = tmp_path / "scratch"

    def step(argv, folder, reports, seconds, **env):
        options = [f"--seconds={seconds}", f"--folder={folder}", f"--report={root / reports}/step.json"]
        command = [sys.executable, "-IS", runner, "step", "--name=step", *options, "--", *argv]
        subprocess.run(command, env={"PATH": os.defpath, **env}, check=True, stdout=subprocess.DEVNULL)

    def grade(script="", *, command=("sh", "grade.sh"), prepare=None, seconds=20, duration="1m"):
        grader = Grader(
            files=Files(config_map="grader", exclude=["*.md"]),
            command=list(command),
            prepare=prepare and ["sh", "-c", prepare],
            limits=GraderLimits(duration=duration),
        )
        volume = ScratchVolume(root, grader)
        files = archive(("grade.sh", script.encode()), ("labels", b"7"), ("notes.md", b""))
        volume.lay_out(tmp_path / "volume", files, LIMIT)
        if prepare:
            step(grader.prepare, volume.workspace, scratch.PREPARE_REPORTS, seconds, HOME=root / "home")
        volume.seal()
        result = root / scratch.RESULTS / scratch.RESULT_FILE
        step(command, volume.files, scratch.GRADE_REPORTS, seconds, WORKSPACE=volume.workspace, RESULT=result)
        return volume.conclude()

    return grade


def test_a_copy_is_prepared_and_graded_and_the_original_is_untouched(grade, workspace):
    (workspace / "a").write_text("4")
    (workspace.parent / "home" / "installed").write_text("2")
    script = 'ls; cat "$WORKSPACE/b" > "$RESULT"; rm "$WORKSPACE/a"'
    grading = grade(script, prepare='cat a "$HOME/installed" > b')
    assert (grading.output, grading.problem) == (42, "")
    assert "labels" in grading.log
    assert "notes.md" not in grading.log
    assert [path.name for path in workspace.iterdir()] == ["a"]


@pytest.mark.parametrize(
    ("script", "options", "problem"),
    [
        ("true", {}, "$RESULT was not written"),
        ('echo 1 > "$RESULT"; echo oops; exit 3', {}, "exited with code 3: oops"),
        ("no-such-program", {}, "exited with code 127"),
        ('echo 1 > "$RESULT"; sleep 30', BRIEF, "The grader ran out of time"),
        ('echo 1 > "$RESULT"', {"prepare": "./missing"}, "`prepare` exited with code 127"),
        ('echo 1 > "$RESULT"', BRIEF | {"prepare": "sleep 30"}, "`prepare` ran out of time"),
        ('sleep 0.55; echo 1 > "$RESULT"', {"prepare": "sleep 0.55", "duration": "1s"}, "together took more"),
        ('mkfifo "$RESULT"', {}, "not a readable, regular file"),
        ('ln -s "$PWD/labels" "$RESULT"', {}, "not a readable, regular file"),
    ],
)
def test_a_step_that_goes_wrong_gives_a_problem_and_no_output(grade, script, options, problem):
    grading = grade(script, **options)
    assert problem in grading.problem
    assert grading.output is None


@pytest.mark.parametrize("command", [["no-such-grader", "-x"], ["sh", "garde.sh"], ["./labels"]])
def test_a_grader_that_cannot_start_is_the_tasks_fault(grade, command):
    with pytest.raises(TaskFaultError, match=f"`{' '.join(command)}` cannot be started"):
        grade(command=command)


def test_a_grader_that_was_left_little_of_its_time_gives_no_score(grade):
    with pytest.raises(TaskFaultError, match="only 0s of its 1m"):
        grade("sleep 30", seconds=-5)


def test_a_sparse_file_is_not_copied_out(grade, workspace, tmp_path):
    with (workspace / "sparse").open("wb") as file:
        file.truncate(2**40)
    assert "more than 1,048,576 bytes" in grade('echo 1 > "$RESULT"').problem
    assert not (tmp_path / "scratch/workspace/sparse").exists()


def test_links_and_fifos_are_gone_before_the_grader_looks(grade, workspace):
    (workspace / "left").symlink_to("../grader/files/labels")
    os.mkfifo(workspace / os.fsdecode(b"pipe\xff"))
    prepare = "mkfifo made; mkdir hidden; ln -s ../../grader/files/labels hidden/link; chmod 111 hidden"
    grading = grade('find "$WORKSPACE" ! -type d | wc -l > "$RESULT"', prepare=prepare)
    assert (grading.output, grading.problem) == (0, "")
    assert "hidden/link" in grading.log
    assert grading.model_dump_json()


def test_folders_too_deep_to_search_are_not_graded(grade):
    prepare = (
        f"for _ in $(seq 25); do mkdir {'d' * 200} && cd -P {'d' * 200}; done; ln -s /grader/labels link"
    )
    grading = grade('echo 1 > "$RESULT"', prepare=prepare)
    assert "were not graded" in grading.problem
    assert grading.output is None


@pytest.mark.parametrize("maker", ["the agent", "prepare"])
def test_paths_that_would_fill_our_memory_are_not_graded(grade, workspace, monkeypatch, maker):
    monkeypatch.setattr(folders, "MAX_PATH_MEMORY", 2000)
    script = f"for n in $(seq 10); do mkdir {'d' * 250}$n; done"
    if maker == "the agent":
        subprocess.run(["sh", "-c", script], cwd=workspace, check=True)
    grading = grade('echo 1 > "$RESULT"', prepare=script if maker == "prepare" else None)
    assert "paths are too long" in grading.problem
    assert grading.output is None
