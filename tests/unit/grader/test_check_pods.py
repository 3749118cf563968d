import json

import pytest

from grantry.api.work import Environment
from grantry.manifests.jobs import job
from tests.support.launches import launch, plan, snapshot, task

GRADER = {
    "files": {"path": "/hidden", "image": "files:1"},
    "prepare": ["python3", "predict.py"],
    "command": ["sh", "-c", "echo $(GRANTRY_TOKEN)"],
    "image": "grader:1",
}


def containers(stage="grader", **changes):
    environment = Environment(image="task:1", datasets=["corpus"])
    work = snapshot(**{"task": task(grader=GRADER), "environment": environment} | changes)
    gpus = plan({"gpus": 1, "gpu_resource": "nvidia.com/gpu"})
    spec = job(launch(stage=stage, snapshot=work, plan=gpus))["spec"]["template"]["spec"]
    return {each["name"]: each for each in spec.get("initContainers", []) + spec["containers"]}


def folders(container):
    return {mount.get("subPath") for mount in container["volumeMounts"] if mount["name"] == "scratch"}


def test_the_agents_code_and_the_graders_files_share_only_the_workspace():
    pod = containers()
    assert list(pod) == ["gate", "files", "prepare", "seal", "grade", "main"]
    assert [pod[name]["image"] for name in ("files", "prepare", "grade")] == ["files:1", "task:1", "grader:1"]
    assert folders(pod["prepare"]) == {"workspace", "home", "prepare-report"}
    assert folders(pod["prepare"]) & folders(pod["grade"]) == {"workspace"}
    assert "/workspace" not in json.dumps(pod["grade"])
    assert pod["grade"]["command"][-1] == "echo $$(GRANTRY_TOKEN)"


@pytest.mark.parametrize("name", ["files", "prepare", "grade"])
def test_the_tasks_containers_have_no_token_and_write_only_to_scratch(name):
    container = containers()[name]
    assert "secretKeyRef" not in json.dumps(container)
    assert {mount["name"] for mount in container["volumeMounts"] if not mount["readOnly"]} <= {
        "scratch",
        "shm",
    }


def test_only_the_gate_sees_the_runs_volume_and_cannot_change_it():
    mounts = [(name, mount) for name, each in containers().items() for mount in each["volumeMounts"]]
    assert [(name, mount["readOnly"]) for name, mount in mounts if mount["name"] == "run"] == [("gate", True)]


def test_a_plain_grader_needs_three_containers():
    assert list(containers(task=task())) == ["gate", "grade", "main"]


@pytest.mark.parametrize(("stage", "changes"), [("inspector", {}), ("grader", {"task": None})])
def test_a_pod_that_reads_the_record_runs_nothing_of_the_tasks(stage, changes):
    pod = containers(stage, **changes)
    assert list(pod) == ["main"]
    mounts = {(mount["name"], mount["readOnly"]) for each in pod.values() for mount in each["volumeMounts"]}
    assert mounts == {("run", True)}
