"""The real Codex and Claude Code programs, from npm, in run pods. Only the model's words are scripted."""

import json

import pytest

from grantry.money.amounts import micros
from hack.cluster import images
from tests.support.city import agent_pods, at_rest, city, config_map, in_sandbox, resource, sql, task
from tests.support.cluster import phase

pytestmark = pytest.mark.parametrize("kind", ["Codex", "ClaudeCode"])

GRADE = """
import json, os, pathlib
answer = pathlib.Path(os.environ["WORKSPACE"], "answer.txt")
json.dump({"size": int(answer.read_text())} if answer.exists() else {}, open(os.environ["RESULT"], "w"))
"""


@pytest.fixture(scope="module")
def image(cluster):
    return images.provide(images.CODING_AGENTS)["grantry-agents"]


@pytest.fixture
def start(kube, image, kind):
    def apply(command, model="default", model_budget=1):
        grader = {"files": {"configMap": "grader"}, "command": ["python3", "grade.py"]}
        template = {
            "limits": {"duration": "10m", "modelBudget": model_budget},
            "agent": {"type": kind, "image": image, "model": model},
        }
        kube.apply(
            city(),
            config_map("grader", {"grade.py": GRADE}),
            task(description=f"Write the size to answer.txt. Rehearse: `{command}`", grader=grader),
            resource(
                "Grant", "cli", {"city": "harbour", "task": "pebbles", "budget": 5, "runTemplate": template}
            ),
        )

    return apply


def upstream_cost(kube, model):
    """What the provider says that it has billed for this model, at the local cluster's prices."""
    tally = json.loads(
        kube.kubectl("get", "--raw", "/api/v1/namespaces/rehearsal/services/rehearsal:8000/proxy/tally")
    )
    return tally.get(model, {}).get("input_tokens", 0) + 4 * tally.get(model, {}).get("output_tokens", 0)


def model_calls(kube):
    purses = f"select id from accounts where namespace = '{kube.namespace}' and name = 'model'"
    return int(sql(kube, f"select count(*) from transcripts where purse_id in ({purses})"))


def test_it_finishes_a_task_and_is_graded_and_billed(kube, start):
    before = upstream_cost(kube, "rehearsal")
    start("python3 -c 'print(1 + 2)' | tee answer.txt")
    status = kube.wait("run", "cli-0", "Completed", timeout=300)["status"]
    assert (status["stopReason"], status["result"]["normalized"], status["verdict"]) == (
        "Finished",
        1.5,
        "PASS",
    )
    assert micros(status["spent"]["model"]) == upstream_cost(kube, "rehearsal") - before > 0
    assert model_calls(kube) >= 2
    at_rest(kube)


def test_it_stops_when_the_budget_is_spent(kube, start):
    before = upstream_cost(kube, "rehearsal-spendthrift")
    start("echo 1 | tee answer.txt", "rehearsal-spendthrift", model_budget=0.25)
    status = kube.wait("run", "cli-0", "Completed", timeout=300)["status"]
    assert (status["stopReason"], status["result"]["normalized"]) == ("ModelBudget", 0.5)
    assert (
        micros(status["spent"]["model"]) == upstream_cost(kube, "rehearsal-spendthrift") - before <= 250_000
    )
    assert model_calls(kube) >= 3


def test_it_keeps_its_conversation_through_a_suspension(kube, start):
    """A new conversation would run the command again, and the answer would be 22."""
    start("printf 2 >> answer.txt; sleep 9")
    kube.wait("run", "cli-0", "Running")
    (pod,) = kube.eventually(
        lambda: [each for each in agent_pods(kube, "cli-0") if phase(each) == "Running"], "a pod"
    )
    in_sandbox(kube, pod, "while [ ! -e /workspace/answer.txt ]; do sleep 0.2; done; sleep 1")
    kube.patch("run", "cli-0", {"spec": {"suspend": True}})
    kube.wait("run", "cli-0", "Suspended")
    kube.patch("run", "cli-0", {"spec": {"suspend": False}})
    status = kube.wait("run", "cli-0", "Completed", timeout=300)["status"]
    assert (status["attempts"], status["stopReason"], status["result"]["normalized"]) == (2, "Finished", 1)
