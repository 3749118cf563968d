import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from grantry.api.grant import GrantSpec
from grantry.cli.errors import PluginError
from grantry.cli.main import plugin
from grantry.cli.verbs.task import researchgym
from grantry.cli.verbs.task.folders import read_folder
from grantry.scoring.results import score
from tests.support.gyms import EXPECTED, HINT, WRITE_RESULTS, five_tasks, look_alike


def imported(source, tmp_path):
    return read_folder(researchgym.convert(source, tmp_path / "out", None, True))


def graded(task, tmp_path, work=""):
    """What the grader's Job does, without its containers."""
    workspace, result = tmp_path / "workspace", tmp_path / "result.json"
    shutil.copytree(task.path / "starter", workspace)
    shutil.copytree(task.path / "grader", tmp_path / "grader")
    path = f"{Path(sys.executable).parent}:{os.defpath}"
    env = {"PATH": path, "WORKSPACE": str(workspace), "RESULT": str(result)}
    grader = task.spec.grader
    for command, folder in (
        (["python3", "-c", work], workspace),
        (grader.prepare, workspace),
        (grader.command, tmp_path / "grader"),
    ):
        if command:
            subprocess.run(command, cwd=folder, env=env, check=True)
    return score(task.spec.subtasks, json.loads(result.read_text()) if result.exists() else None)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_pristine_grader_scores_result_files_as_the_paper_does(name, tmp_path):
    (source,) = (each for each in five_tasks(tmp_path / "gym") if each.name == name)
    task = imported(source, tmp_path)
    result = graded(task, tmp_path, WRITE_RESULTS)
    normalized, done, subtasks = EXPECTED[name]
    assert (round(result.normalized, 4), result.completion) == (normalized, pytest.approx(done / subtasks))
    assert result.improved == (name == "time-series-explanation")
    assert task.starter["grading/grade.py"].read_bytes() == (source / "grading/grade.py").read_bytes()
    assert not {"idea_hint.txt", "blocked_urls.yaml"} & (task.starter.keys() | task.grader.keys())
    assert task.spec.hint and task.spec.network.block
    if name == "improving-replay-buffers":
        cheetahs = [each.value for each in result.metrics if each.subtask.startswith("Cheetah")]
        assert cheetahs == [None, 300]


def test_a_grader_that_exits_0_without_results_scores_0(tmp_path):
    result = graded(imported(five_tasks(tmp_path / "gym")[0], tmp_path), tmp_path)
    assert (result.normalized, result.completion) == (0, 0)


def test_there_are_as_many_sub_tasks_as_in_the_paper():
    assert sum(len(each.subtasks) for each in researchgym.published().values()) == 39


def test_an_install_script_finds_its_files_in_the_workspace(tmp_path):
    source = look_alike(tmp_path, "continual-learning")
    (source / "install.sh").write_text('FILE="/task/requirements.txt"\ncat "$FILE"; echo a/task/b\n')
    task = imported(source, tmp_path)
    starter = task.path / "starter"
    options = {"cwd": starter, "env": {"WORKSPACE": str(starter), "PATH": os.defpath}, "text": True}
    assert (
        subprocess.check_output(["sh", "-c", task.spec.environment.setup], **options) == "numpy\na/task/b\n"
    )


def test_files_saved_on_windows_import_alike(tmp_path):
    clean, windows = (look_alike(tmp_path / each, "continual-learning") for each in ("clean", "windows"))
    for name in ("task_description.md", "idea_hint.txt", "blocked_urls.yaml"):
        (windows / name).write_text((clean / name).read_text(), encoding="utf-8-sig", newline="\r\n")
    (windows / "idea_hint.txt").rename(windows / "Idea_Hint.txt")
    one, other = imported(clean, tmp_path / "1"), imported(windows, tmp_path / "2")
    assert (one.spec, one.starter.keys()) == (other.spec, other.starter.keys())
    assert one.spec.hint == HINT


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("url: [a.org/b]", "url: Extra inputs"),
        ("urls: [a.org/b]\nurls: []", "twice"),
        ("urls: [a b]", "urls.0"),
        ("\n", "is empty"),
    ],
)
def test_a_block_list_is_never_half_read(tmp_path, text, fault):
    source = look_alike(tmp_path, "continual-learning")
    (source / "blocked_urls.yaml").write_text(text)
    with pytest.raises(PluginError, match=fault):
        imported(source, tmp_path)
    assert not (tmp_path / "out").exists()


def run(*arguments):
    return CliRunner().invoke(plugin, ["task", "import", *map(str, arguments)], catch_exceptions=False)


def test_an_unknown_task_is_written_out_for_its_metrics_to_be_filled_in(tmp_path):
    source = look_alike(tmp_path, "new")
    (source / "grading/grade.py").write_text("print('{\"size\": 3}')")
    assert "Import it with --to DIR" in run(source).stderr
    assert "Fill in the sub-tasks" in run(source, "--to", tmp_path / "out").stdout
    file = tmp_path / "out/new/task.yaml"
    with pytest.raises(PluginError, match="subtasks"):
        read_folder(file.parent)
    filled = "[{name: main, primary: true, metrics: [{name: size, path: size, baseline: 1, reference: 2}]}]"
    file.write_text(file.read_text().replace("subtasks: []", f"subtasks: {filled}"))
    assert graded(read_folder(file.parent), tmp_path).normalized == 1.5


def test_a_folder_with_no_description_is_refused_alone_and_passed_over_among_tasks(tmp_path):
    task, bare = look_alike(tmp_path, "continual-learning"), look_alike(tmp_path, "bare")
    (bare / "task_description.md").unlink()
    assert "it has no task_description.md" in run(bare, "--to", tmp_path / "out").stderr
    grants = ["--grants", tmp_path / "grants.yaml", "--city=harbour", "--agent=codex", "--hint"]
    done = run(bare, task, "--to", tmp_path / "out", *grants)
    assert (done.exit_code, done.stderr) == (0, f"Skipped {bare}: it has no task_description.md.\n")
    (grant,) = yaml.safe_load_all((tmp_path / "grants.yaml").read_text())
    spec = GrantSpec.model_validate(grant["spec"])
    assert (grant["metadata"]["name"], spec.runs) == ("codex-hint-continual-learning", 3)
    assert (spec.run_template.limits.duration, spec.run_template.show_hint) == ("24h", True)
