"""Limits hold with parts of Grantry stopped. These tests disturb the whole cluster."""

import json
import math
import time
from datetime import UTC, datetime

import pytest

from grantry.money.amounts import micros
from tests.support import city as the
from tests.support.city import CONTROLLER, at_rest, because, credit, message
from tests.support.cluster import phase

pytestmark = pytest.mark.disruptive

HOURLY = 2_000_000 + 40_000 + 5_000  # a GPU, a core and a GiB

# Calls the model until it is refused for good, under a name that the rehearsal model tallies apart.
SPEND = """
echo started >> starts
body='{"model": "%s", "messages": [{"role": "user", "content": "Go on."}]}'
while :; do
  curl -s -o /dev/null -w '%%{http_code}\\n' -H "Authorization: Bearer $OPENAI_API_KEY" \
    -H 'Content-Type: application/json' -d "$body" $OPENAI_BASE_URL/chat/completions >> answers
  sleep %s
done
"""
MODEL = "rehearsal-spendthrift"


def spender(name, pause, before="", **limits):
    return the.grant(
        name, before + SPEND % (MODEL, pause), limits={"gpus": 1} | limits, agent={"model": MODEL}
    )


def tally(kube):
    """Micro-dollars, by the model server's own count."""
    path = "/api/v1/namespaces/rehearsal/services/rehearsal:8000/proxy/tally"
    usage = json.loads(kube.kubectl("get", "--raw", path)).get(MODEL, {})
    return usage.get("prompt_tokens", 0) + 4 * usage.get("completion_tokens", 0)


def compute_bill(pods):
    return sum(math.ceil(HOURLY * the.lifetime(pod) / 3600) for pod in pods)


def stopped_pod(kube, run, attempt=-1):
    def probe():
        pod = the.agent_pods(kube, run)[attempt]
        return phase(pod) in ("Succeeded", "Failed") and pod

    return kube.eventually(probe, f"the pod of {run} to end")


def test_a_run_ends_on_its_limits_without_the_controller_and_is_billed_afterwards(kube, record_property):
    before = tally(kube)
    until_go = "while [ ! -e go ]; do sleep 0.2; done\n"
    timed = spender("timed", 0.05, until_go, duration="40s", modelBudget=0.002)
    kube.apply(the.city(), timed, the.grant("frozen", "sleep 600", limits={"gpus": 1, "duration": "40s"}))
    for run in ("timed-0", "frozen-0"):
        kube.wait("researchrun", run, "Running")

    with kube.system.stopped("deployment", CONTROLLER):
        (pod,) = the.agent_pods(kube, "timed-0")
        the.in_sandbox(kube, pod, "touch /workspace/go")
        kube.eventually(lambda: "402" in the.in_sandbox(kube, pod, "cat /workspace/answers || true"), "a 402")
        # Not even the agent's container keeps this one's time: only the kubelet is left.
        (frozen,) = the.agent_pods(kube, "frozen-0")
        the.home_of(kube, frozen).kubectl("delete", "networkpolicy", "only-gateway")
        pod, frozen = stopped_pod(kube, "timed-0"), stopped_pod(kube, "frozen-0")
        assert the.lifetime(pod) <= 40 and frozen["status"]["reason"] == "DeadlineExceeded"
        assert 0 < (used := tally(kube) - before) <= micros(0.002)

    status = kube.wait("researchrun", "timed-0", "Completed", timeout=240)["status"]
    assert status["attempts"] == 1 and status["stopReason"] == "TimeLimit"
    assert (micros(status["spent"]["model"]), micros(status["spent"]["compute"])) == (
        used,
        compute_bill([pod]),
    )
    status = kube.wait("researchrun", "frozen-0", "Grading")["status"]
    assert (status["stopReason"], micros(status["spent"]["compute"])) == (
        "TimeLimit",
        math.ceil(HOURLY * 40 / 3600),
    )
    record_property("seconds past the deadline", the.lifetime(frozen) - 40)
    kube.delete("grant", "frozen")
    at_rest(kube)


def test_pool_zero_stops_all_spending_and_raising_it_resumes_the_same_runs(kube, record_property):
    before, runs = tally(kube), ("busy-0", "busy-1")
    busy = spender("busy", 0.2, modelBudget=0.5)
    busy["spec"] |= {"runs": 2, "budget": 3}
    kube.apply(the.city(), busy)
    for run in runs:
        kube.wait("researchrun", run, lambda found: found["status"]["spent"]["model"] > 0)

    pulled = datetime.now(UTC)
    kube.patch("city", the.CITY, {"spec": {"pool": 0}})
    firsts = [stopped_pod(kube, run) for run in runs]
    took = (max(map(the.ended_at, firsts)) - pulled).total_seconds() + 1  # pods' times are whole seconds
    record_property("seconds to stop", took)
    assert took <= 10
    used = tally(kube) - before
    kube.wait("grant", "busy", lambda found: phase(found) == "Suspended" and credit(found)["reserved"] == 0)
    assert at_rest(kube) == used + compute_bill(firsts)
    assert phase(kube.get("city", the.CITY)) == "Overcommitted"
    assert tally(kube) - before == used

    kube.patch("city", the.CITY, {"spec": {"pool": 100}})
    for run, first in zip(runs, firsts, strict=True):
        kube.wait("researchrun", run, "Running")
        second = the.agent_pods(kube, run)[1]
        assert second["spec"]["activeDeadlineSeconds"] == 600 - the.lifetime(first)
        starts = lambda pod=second: the.in_sandbox(kube, pod, "cat /workspace/starts") == "started\n" * 2  # noqa: E731
        kube.eventually(starts, "the run to start again among its own files")

    # The lever needs no database.
    with kube.system.stopped("statefulset", "grantry-postgresql"):
        kube.patch("city", the.CITY, {"spec": {"suspend": True}})
        seconds = [stopped_pod(kube, run) for run in runs]
        kube.wait("city", the.CITY, because("LedgerUnavailable"))
    kube.wait("city", the.CITY, "Suspended")
    for run, *pods in zip(runs, firsts, seconds, strict=True):
        assert micros(
            kube.wait("researchrun", run, "Suspended")["status"]["spent"]["compute"]
        ) == compute_bill(pods)
    assert at_rest(kube) >= tally(kube) - before + compute_bill(firsts + seconds)


def test_a_tenants_caps_hold_across_its_cities(kube):
    with kube.values({"tenants": {kube.namespace: {"maxPool": 10, "maxGpus": 1}}}):
        kube.apply(the.city(pool=6), the.city(pool=6, name="inland"))
        assert credit(kube.wait("city", "inland", "Active"))["pool"] == micros(4)
        assert "maxPool" in message(kube.get("city", "inland"))
        kube.apply(the.grant("first", "sleep 600", limits={"gpus": 1}))
        kube.wait("researchrun", "first-0", "Running")
        kube.apply(the.grant("second", "sleep 600", limits={"gpus": 1}, city="inland"))
        assert "maxGpus is 1" in message(kube.wait("researchrun", "second-0", because("GpuLimit")))
        kube.delete("grant", "first")
        kube.wait("researchrun", "second-0", "Running")

        # What a deleted city spent still counts.
        spent = at_rest(kube)
        kube.delete("city", the.CITY)
        kube.patch("city", "inland", {"spec": {"pool": 100}})
        kube.wait("city", "inland", lambda found: credit(found)["pool"] == micros(10) - spent)
        kube.delete("grant", "second")


def test_a_ledger_behind_the_status_freezes_the_city_until_an_admin_acknowledges_it(kube):
    kube.apply(the.city(), the.visitors(), the.call())
    kube.wait("call", "thrift", "Open")
    with kube.system.stopped("deployment", CONTROLLER):
        kube.patch("city", the.CITY, {"status": {"credit": {"spent": 12.5}}}, "--subresource=status")
    assert "$12.50" in message(kube.wait("city", the.CITY, because("LedgerBehind")))
    kube.wait("call", "thrift", because("Suspended"))
    with kube.values({"acknowledgedSpending": {f"{kube.namespace}/{the.CITY}": 12.5}}):
        kube.wait("call", "thrift", because("AwaitingAnswers"))
    assert credit(kube.wait("city", the.CITY, "Active"))["available"] == micros(100 - 10 - 12.5)


def test_a_restored_call_finds_its_account_and_waits_for_its_proposals(kube):
    kube.apply(the.city(), the.visitors(), the.call(holdAward=True), the.proposal("early"))
    spent = credit(kube.wait("call", "thrift", because("AwardHeld")))["spent"]
    with kube.system.stopped("deployment", CONTROLLER):
        kube.patch("call", "thrift", {"metadata": {"finalizers": None}})
        kube.kubectl("delete", "calls,proposals,cities", "--all")
        kube.apply(the.city(), the.call(review={"minimumScore": 100}))
    kube.wait("call", "thrift", because("Restoring"))
    kube.apply(the.proposal("early"))
    kube.wait("proposal", "early", because("BelowMinimum"))
    assert credit(kube.wait("call", "thrift", "Completed"))["spent"] == at_rest(kube) == spent > 0


def test_one_controller_is_active_and_another_takes_over(kube):
    def active():
        pods = [
            each["metadata"]["name"]
            for each in kube.system.list("pods", "app.kubernetes.io/component=controller")
        ]
        return [name for name in pods if "now the active one" in kube.system.logs(name)]

    try:
        kube.system.scale("deployment", CONTROLLER, 2)
        time.sleep(4)  # several of the newcomer's tries
        (leader,) = active()
        assert kube.system.get("lease", CONTROLLER)["spec"]["holderIdentity"] == leader
        kube.system.delete("pod", leader)
        kube.apply(the.city())
        kube.wait("city", the.CITY, "Active")
        assert len(active()) == 1
    finally:
        kube.system.scale("deployment", CONTROLLER, 1)
