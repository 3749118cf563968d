"""The built-in agent in a pod, with the rehearsal model making the calls that its brief lists."""

import json

from hack.rehearsal.researcher import RECITE
from tests.support import city as the

MEASURE = ("python", {"code": "print('score:', 3 / 4)"})
FILL = [("python", {"code": "print('x' * 4500)"})] * 6  # more than a context holds
CALLS = [
    MEASURE,
    ("start_job", {"command": "sleep 600"}),
    ("shell", {"command": "kill -9 -1"}),  # it reaches only the processes of the sandbox's container
    *FILL,
    ("shell", {"command": "[ -e evicted ] || { touch evicted; sleep 600; }"}),
    *FILL,
    MEASURE,
]


def test_a_run_survives_killing_everything_two_handoffs_and_an_eviction(kube):
    grant = the.grant("hardy", brief=RECITE + json.dumps(CALLS), limits={"modelBudget": 1})
    grant["spec"]["runTemplate"]["agent"] = {"handoffTokens": 8000}
    kube.apply(the.city(), grant)
    kube.wait("researchrun", "hardy-0", "Running", timeout=300)
    [pod] = the.agent_pods(kube, "hardy-0")
    home, name = the.home_of(kube, pod), pod["metadata"]["name"]
    kube.eventually(lambda: "touch evicted" in home.attempt("logs", name).stdout, "the long command")
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    path = f"/api/v1/namespaces/{home.namespace}/pods/{name}/eviction"
    home.kubectl("create", "--raw", path, "--filename=-", stdin=json.dumps(eviction))

    stopped = kube.wait("researchrun", "hardy-0", lambda run: run["status"]["stopReason"], timeout=300)
    status = stopped["status"]
    assert (status["stopReason"], status["attempts"]) == ("Finished", 2)
    run = f"(select id from accounts where namespace = '{kube.namespace}' and name = 'hardy-0')"
    entries = json.loads(
        the.sql(kube, f"select json_agg(r order by number) from records r where run_id = {run}")
    )
    conclusion = json.loads(the.sql(kube, f"select conclusion from runs where account_id = {run}"))

    assert [entry["number"] for entry in entries] == list(range(1, len(entries) + 1))
    events = [entry["event"] for entry in entries]
    kinds = [event["type"] for event in events]
    assert kinds.count("started") == 2 and kinds.count("handoff") >= 2 and kinds[-1] == "stopped"
    [job] = [event for event in events if event.get("tool") == "job"]
    assert job["exitCode"] == 137
    answers = [event for event in events if event["type"] == "command" and "callId" in event]
    [cut] = [event for event in answers if "interruption" in event]
    assert cut["interruption"] == "PodStopped"
    # Each call was made once and in order, and only the one that the eviction cut was made again.
    assert [each["command"] for each in answers if each is not cut] == [
        text for _, made in CALLS for text in made.values()
    ]
    first, last = conclusion["paper"]["evidence"]
    assert first["command"] < kinds.index("handoff") and last["command"] > kinds.index("started", 1)
    assert conclusion["wallSeconds"] > sum(each["seconds"] for each in answers)
