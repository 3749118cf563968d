"""The example tasks' figures are the measured ones, and their graders take nothing on trust."""

import io
import os
import shutil

import jmespath
import numpy as np
import pytest
import yaml

from examples.measure import EXAMPLES, grade, measure, train, unpack
from grantry.api.task import TaskSpec
from grantry.scoring.results import score

TOLERANCE = 0.04  # processors round differently, and training carries the difference along


def subtasks(task):
    return TaskSpec.model_validate(
        yaml.safe_load((EXAMPLES / task / "task.yaml").read_text())["spec"]
    ).subtasks


@pytest.fixture(scope="module", params=["digits", "tiny-lm"])
def task(request):
    return request.param


@pytest.fixture(scope="module")
def trained(task, tmp_path_factory):
    workspace = unpack(task, "starter", tmp_path_factory.mktemp(task))
    train(workspace)
    return workspace


@pytest.fixture
def workspace(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "workspace")


@pytest.mark.parametrize("solution", ["baseline", "reference"])
def test_the_stated_figures_are_measured(task, solution):
    output = measure(task, solution)
    metrics = [metric for subtask in subtasks(task) for metric in subtask.metrics]
    measured = [jmespath.search(metric.path, output) for metric in metrics]
    assert measured == pytest.approx([getattr(metric, solution) for metric in metrics], rel=TOLERANCE)


def test_the_agent_gets_neither_the_seed_nor_the_reference(task, tmp_path):
    given = "".join(file.read_text() for file in unpack(task, "starter", tmp_path).iterdir())
    seed = (EXAMPLES / task / "grader/grade.py").read_text().split("HELD_OUT_SEED = ")[1].split()[0]
    assert seed not in given
    assert all(file.read_text() not in given for file in (EXAMPLES / task / "reference").glob("*.py"))


def test_the_workspaces_code_is_not_run(task, trained, workspace):
    for file in workspace.glob("*.py"):
        file.write_text("raise SystemExit(1)")
    assert grade(task, workspace) == grade(task, trained)


def test_an_empty_workspace_earns_nothing(task, tmp_path):
    result = score(subtasks(task), grade(task, tmp_path))
    assert (result.normalized, result.completion) == (0, 0)


class Trap:
    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def each_array(change):
    def damage(file):
        with np.load(io.BytesIO(file.read_bytes())) as saved:
            arrays = {name: change(array, file) if array.ndim else array for name, array in saved.items()}
        np.savez_compressed(file, **arrays)

    return damage


DAMAGE = {
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:1000]),
    "a pipe": lambda file: (file.unlink(), os.mkfifo(file)),
    "no arrays": np.savez,
    "a pickle": each_array(lambda _, file: np.array([Trap(file.with_name("sprung"))])),
    "not numbers": each_array(lambda array, _: array * np.nan),
    "complex": each_array(lambda array, _: array * 1j),
    "wrong shapes": each_array(lambda array, _: array[..., :3]),
    "too large": each_array(lambda *_: np.zeros(400_000)),
}


@pytest.mark.parametrize(
    "names", [list(DAMAGE)[start : start + 2] for start in range(0, len(DAMAGE), 2)], ids=str
)
def test_a_damaged_model_earns_nothing_and_spoils_no_other(task, workspace, names):
    *damaged, whole = sorted((workspace / "models").iterdir())
    for name, file in zip(names, damaged, strict=True):
        DAMAGE[name](file)
    output = grade(task, workspace)
    assert all(list(output[file.stem]) == ["problem"] for file in damaged)
    assert "problem" not in output[whole.stem]
    assert not (workspace / "models/sprung").exists()


def test_a_model_over_its_compute_budget_earns_nothing(tmp_path):
    train(unpack("tiny-lm", "starter", tmp_path))
    shutil.copy(tmp_path / "models/large.npz", tmp_path / "models/small.npz")
    assert "the budget is 2000000000" in grade("tiny-lm", tmp_path)["small"]["problem"]
