"""A benchmarker's way: import, one apply, scores. With RESEARCHGYM set, on that checkout's own tasks."""

import json

import pytest
import yaml

from tests.support.city import because, city, message, task
from tests.support.cluster import has_ended
from tests.support.gyms import EXPECTED, WRITE_RESULTS, five_tasks
from tests.support.plugin import grantry
from tests.support.task_folders import task_folder

SMALL = {"duration": "5m", "modelBudget": 0}


@pytest.fixture(scope="module")
def gym(cluster, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("gym")
    sources, file = five_tasks(scratch), scratch / "grants.yaml"
    with cluster.new_namespace("tasks") as namespace:
        kube = cluster.within(namespace)
        kube.apply(city())
        agent = f"--command=python3 - <<'END'\n{WRITE_RESULTS}\nEND"
        grantry(kube, "task", "import", *sources, "--no-setup", "--grants", file, "--budget=5", agent)
        grants = list(yaml.safe_load_all(file.read_text()))
        for each in grants:
            each["spec"]["runs"], each["spec"]["runTemplate"]["limits"] = 1, SMALL
        kube.apply(*grants)
        kube.sources = sources
        yield kube


def test_check_grades_the_starter_files_and_a_grader_with_no_results_scores_0(gym, tmp_path):
    grantry(gym, "task", "import", gym.sources[0], "--no-setup", "--to", tmp_path)
    # The real task's licence names an author whose pages are blocked.
    report = json.loads(
        grantry(gym, "task", "check", tmp_path / "continual-learning", "--allow=LICENSE", "-ojson")
    )
    assert (report["leaks"], report["result"]["normalized"], report["result"]["completion"]) == ([], 0, 0)
    assert report["grading"]["problem"] == "The grader exited with code 0, but $RESULT was not written."
    assert {each["metadata"]["name"] for each in gym.list("researchtasks")} == EXPECTED.keys()


def test_a_task_waits_for_a_bundle_that_only_another_namespace_has(gym, kube, tmp_path):
    folder = task_folder(tmp_path / "pebbles", {"starter/a": "b"})
    grantry(gym, "task", "push", folder)
    assert grantry(gym, "task", "push", folder) == "researchtask/pebbles unchanged\n"
    kube.apply(task("copy", files=gym.get("researchtask", "pebbles")["spec"]["files"]))
    assert "task push" in message(kube.wait("researchtask", "copy", because("FilesNotFound")))
    grantry(kube, "task", "push", folder)
    kube.wait("researchtask", "copy", "Ready")
    gym.delete("researchtask", "pebbles")


def test_each_tasks_own_grader_scores_small_result_files(gym):
    for name, (normalized, done, subtasks) in EXPECTED.items():
        run = gym.wait("researchrun", f"command-{name}-0", has_ended, 420)
        result = run["status"].get("result")
        assert result and round(result["normalized"], 4) == normalized, run["status"]
        assert result["completion"] == pytest.approx(done / subtasks)

    (standing,) = json.loads(grantry(gym, "scores", "-ojson"))["standings"]
    assert {row["task"]: round(row["raw"], 4) for row in standing["tasks"]} == {
        name: normalized for name, (normalized, _, _) in EXPECTED.items()
    }
    # The agent typed its results and spoilt its copy of the grader, so nothing is cleared.
    assert (standing["average"]["uncleared"], standing["average"]["normalized"]) == (5, 0)
    assert standing["average"]["seconds"] > 0
