import json
import re
import subprocess

import pytest
from kubernetes.utils.quantity import parse_quantity

from grantry.api.settings import Settings
from grantry.api.work import Agent, Environment
from grantry.manifests import containers
from grantry.manifests.jobs import job
from grantry.manifests.launch import OUR_MEMORY, OUR_MILLICPUS, OUR_MILLICPUS_REQUESTED, OUR_SCRATCH
from grantry.pod.runner import processes, step
from grantry.protocol.containers import EXIT_TASK_FAULT
from tests.support.launches import WITHHELD, launch, plan, snapshot, task

GPUS = {"gpus": 2, "gpu_resource": "nvidia.com/gpu", "node_selector": {"gpu": "h100"}}


def pod_of(launch):
    spec = job(launch)["spec"]["template"]["spec"]
    return spec, {each["name"]: each for each in spec.get("initContainers", []) + spec["containers"]}


def fullest(setup="make", agent=None, **changes):
    """A launch with every optional container."""
    environment = Environment(image="task:1", setup=setup, datasets=["corpus"])
    return launch(
        snapshot=snapshot(task=task(files={"path": "/starter", "image": "files:1"}), environment=environment),
        plan=plan(GPUS, agent=agent or Agent(image="agent:1")),
        needs_setup=True,
        **changes,
    )


def env_of(container):
    return {each["name"]: each.get("value") or each.get("valueFrom") for each in container["env"]}


def test_the_gate_comes_before_any_image_of_the_task():
    _, found = pod_of(fullest())
    assert [(name, each["image"]) for name, each in found.items()] == [
        ("gate", "grantry:local"),
        ("files", "files:1"),
        ("workspace", "grantry:local"),
        ("setup", "task:1"),
        ("sandbox", "agent:1"),
        ("main", "grantry:local"),
    ]
    assert list(pod_of(launch())[1]) == ["gate", "sandbox", "main"]


def test_only_our_containers_hold_the_token_that_writes_the_record():
    for container in pod_of(fullest())[1].values():
        keys = {each["valueFrom"]["secretKeyRef"]["key"] for each in container["env"] if "valueFrom" in each}
        assert keys <= ({"agent"} if container["image"] == "grantry:local" else {"sandbox"})


def test_the_sandbox_cannot_write_the_runner_or_see_the_recorders_state():
    found = pod_of(fullest())[1]
    writable = {
        each.get("subPath", each["name"]) for each in found["sandbox"]["volumeMounts"] if not each["readOnly"]
    }
    assert writable == {"shm", "run/workspace", "run/home"}
    assert "run/state" not in json.dumps(found["sandbox"])


def test_nothing_withheld_is_in_the_job():
    assert not [word for word in WITHHELD if word in json.dumps(job(fullest()))]


def test_gpus_are_hidden_from_containers_that_ask_for_none():
    for found, holders in ((pod_of(fullest())[1], {"setup", "sandbox"}), (pod_of(launch())[1], set())):
        for name, container in found.items():
            assert container["resources"]["limits"].get("nvidia.com/gpu") == (
                "2" if name in holders else None
            )
            assert env_of(container).get("NVIDIA_VISIBLE_DEVICES") == (None if name in holders else "void")


@pytest.mark.parametrize("ratio", [1, 0.05])
def test_the_pod_fits_the_quota(ratio):
    spec, found = pod_of(fullest(settings=Settings(cpu_request_ratio=ratio)))

    def effective(kind, resource):
        amounts = {name: parse_quantity(each["resources"][kind][resource]) for name, each in found.items()}
        return max(amounts["sandbox"] + amounts["main"], *amounts.values())

    assert 1000 * effective("limits", "cpu") <= 2000 + OUR_MILLICPUS
    assert 1000 * effective("requests", "cpu") <= 2000 * ratio + OUR_MILLICPUS_REQUESTED
    assert effective("limits", "memory") <= 2**31 + OUR_MEMORY
    assert effective("limits", "ephemeral-storage") <= 2**31 + OUR_SCRATCH
    assert spec["activeDeadlineSeconds"] == 600


@pytest.mark.parametrize("stage", ["agent", "grader", "inspector"])
def test_every_stage_gets_the_admins_runtime_and_pull_secrets(stage):
    settings = Settings(runtime_class_name="gvisor", image_pull_secrets=["registry"])
    spec, _ = pod_of(launch(stage=stage, settings=settings))
    assert (spec["runtimeClassName"], spec["imagePullSecrets"]) == ("gvisor", [{"name": "registry"}])
    assert not {"runtimeClassName", "imagePullSecrets"} & pod_of(launch(stage=stage))[0].keys()


def test_users_text_survives_the_kubelets_expansion():
    text = "echo $(OPENAI_API_KEY) $$ $$(HOME) $"
    setup = pod_of(fullest(text, Agent(env=[{"name": "PATH", "value": text}])))[1]["setup"]

    def expanded(word):
        return re.sub(r"\$\$|\$\(\w+\)", lambda match: "$" if match[0] == "$$" else "EXPANDED", word)

    assert expanded(setup["command"][-1]) == expanded(env_of(setup)["GRANTRY_SET_PATH"]) == text
    assert "PATH" not in env_of(setup), "the agent's variables must not choose the server's python3"


def test_the_proxys_password_is_defined_before_it_is_used():
    env = env_of(pod_of(launch())[1]["sandbox"])
    assert (
        env["https_proxy"] == env["HTTP_PROXY"] == "http://run:$(OPENAI_API_KEY)@proxy.grantry.internal:3128"
    )
    assert list(env).index("OPENAI_API_KEY") < list(env).index("HTTP_PROXY")
    assert "HTTP_PROXY" not in env_of(pod_of(launch(proxy_address=None))[1]["sandbox"])


@pytest.mark.parametrize("path", ["/nowhere", "{}/too-old", "planted", "{}/workspace/bin"])
def test_an_image_without_a_python_of_its_own_says_so(tmp_path, path):
    for folder, code in (("too-old", 1), ("planted", 0), ("workspace/bin", 0)):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "python3").write_text(f"#!/bin/sh\nexit {code}")
        (tmp_path / folder / "python3").chmod(0o755)
    _, _, script, *arguments = (word.replace("$$", "$") for word in pod_of(launch())[1]["sandbox"]["command"])
    script = script.replace("/dev/termination-log", str(tmp_path / "message"))
    command = ["/bin/sh", "-c", script, *arguments]
    env = {"PATH": path.format(tmp_path), "WORKSPACE": f"{tmp_path}/workspace", "HOME": "/home/agent"}
    done = subprocess.run(command, env=env, cwd=tmp_path)
    assert done.returncode == EXIT_TASK_FAULT
    assert "task:1 has no python3" in (tmp_path / "message").read_text()


def test_the_runner_agrees_with_the_names_that_it_cannot_import():
    assert (processes.COMMAND_PREFIX, step.EXIT_TASK_FAULT) == (containers.COMMAND_PREFIX, EXIT_TASK_FAULT)
