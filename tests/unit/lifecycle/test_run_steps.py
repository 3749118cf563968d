from datetime import UTC, datetime, timedelta

import pytest

from grantry.lifecycle.pods import INTERRUPTED, Ending, PodView
from grantry.lifecycle.runs import Attempt, Begin, Bill, FindPod, Halt, MakeJob, RunFacts, Stop, next_step
from grantry.protocol.outcomes import Conclusion
from tests.support.launches import plan

START = datetime(2030, 1, 1, tzinfo=UTC)
DONE = Conclusion(stop="Finished")


def at(seconds):
    return START + timedelta(seconds=seconds)


def container(name, began=None, ended=None, code=0, waiting=None, **fields):
    if waiting:
        state = {"waiting": {"reason": waiting}}
    else:
        times = {"startedAt": began and at(began).isoformat(), "finishedAt": ended and at(ended).isoformat()}
        state = (
            {"running": times} if began and not ended else {"terminated": times | {"exitCode": code} | fields}
        )
    return {"name": name, "image": "task:1", "state": state}


def pod(phase, *containers, bound=True, annotations=None, **status):
    status |= {"phase": phase, "containerStatuses": containers} | (
        {"startTime": START.isoformat()} if bound else {}
    )
    return PodView(
        {
            "metadata": {"annotations": annotations or {}},
            "spec": {"nodeName": bound and "a"},
            "status": status,
        }
    )


def ended(*endings, stage="agent"):
    return [Attempt(0, stage, 0, "job", 600, START, True, START, at(0), Ending(**each)) for each in endings]


def live(**fields):
    return [Attempt(0, "agent", 0, "job", 600, START, **fields)]


def step(attempts=(), now=1000, run_plan=None, **facts):
    return next_step(RunFacts(run_plan or plan(), list(attempts), **facts), at(now))


GATE = container("gate", 1, 2)
WORKED = {"cause": "Exited", "seconds": 100, "reached_main": True}
EVICTION = [
    {"type": "Initialized", "status": "True"},
    {"type": "Ready", "lastTransitionTime": at(90).isoformat()},
]


@pytest.mark.parametrize(
    ("seen", "cause", "seconds"),
    [
        (pod("Succeeded", GATE, container("main", 3, 50), container("sandbox", 2, 52, 137)), "Exited", 52),
        (pod("Failed", GATE, container("main", 3, 631, 137), reason="DeadlineExceeded"), "Deadline", 600),
        (
            pod(
                "Failed",
                GATE,
                container("main", 3, 40),
                reason="DeadlineExceeded",
                annotations={INTERRUPTED: "Halted"},
            ),
            "Halted",
            40,
        ),
        # The kubelet keeps no times for what it evicts, and filling the disk must not make a run free.
        (
            pod(
                "Failed",
                GATE,
                container("main", code=137),
                reason="Evicted",
                message="exceeded",
                conditions=EVICTION,
            ),
            "Overloaded",
            90,
        ),
        (pod("Failed", GATE, container("prepare", 3, 9, 137, reason="OOMKilled")), "Overloaded", 9),
        (pod("Failed", GATE, container("main", 3, 9, 1)), "Crashed", 9),
        (pod("Failed", GATE, container("setup", 3, 30, 81)), "TaskFault", 30),
        (pod("Running", GATE, container("main", 3)), "Disrupted", 600),  # its node died
        (pod("Failed", container("gate", 1, 21, 80)), "NotIsolated", 0),
        (pod("Failed", container("gate", 1, 21, 1)), "Crashed", 0),
        (pod("Failed", container("main", 1, 21, 80)), "NotIsolated", 0),  # a pod that is its own gate
        (pod("Failed", container("main", 1, 61, 82)), "Crashed", 0),
        (pod("Failed", GATE, container("sandbox", waiting="ImagePullBackOff")), "ImageUnavailable", 0),
        (pod("Failed", GATE, container("main", 3, 598), reason="DeadlineExceeded"), "Deadline", 598),
        (pod("Failed", GATE, container("sandbox", 3, 3, 128, reason="StartError")), "TaskFault", 3),
        (
            pod("Succeeded", container("sandbox", 7, 7, 128, reason="StartError"), container("main", 3, 9)),
            "Exited",
            9,
        ),
        # A sandbox that cannot restart does not make the hours before it free.
        (
            pod("Failed", container("sandbox", waiting="ErrImagePull"), container("main", 3, 500)),
            "ImageUnavailable",
            500,
        ),
        (pod("Failed", bound=False, annotations={INTERRUPTED: "Halted"}), "Halted", 0),
    ],
)
def test_a_pod_is_billed_from_its_own_timestamps(seen, cause, seconds):
    billed = step(live(launched=True), pod=seen)
    assert isinstance(billed, Bill) and (billed.ending.cause, billed.ending.seconds) == (cause, seconds)


def test_a_pod_deleted_from_a_dead_node_is_not_taken_for_running():
    lost = pod("Running", container("main", 3))
    lost.raw["metadata"]["deletionTimestamp"] = at(60).isoformat()
    waiting = step(live(launched=True), now=70, pod=lost)
    assert (waiting.phase, waiting.reason, waiting.until) == ("Pending", "Disrupted", at(360))
    assert step(live(launched=True), now=360, pod=lost).ending.seconds == 360


def test_a_run_goes_through_its_stages_one_pod_at_a_time():
    assert step() == Begin("agent", 600)
    assert isinstance(step(live(), now=1), MakeJob)
    assert step(live(launched=True), now=1).reason == "Starting"  # a slow cache must not make a second pod
    assert isinstance(step(live(launched=True), now=60), FindPod)
    assert (
        step(live(launched=True), now=9, pod=pod("Running", container("main", 3)), conclusion=DONE).phase
        == "Running"
    )
    assert step(ended(WORKED), conclusion=DONE) == Begin("grader", 600)
    assert step(ended(WORKED), conclusion=DONE, graded=True) == Begin("inspector", 600)
    assert step(ended(WORKED), conclusion=DONE, graded=True, inspected=True).phase == "Completed"


def test_each_attempt_gets_only_the_time_that_is_left():
    assert step(ended(WORKED | {"cause": "Halted"}, WORKED | {"cause": "Disrupted"})) == Begin("agent", 400)
    assert (
        step(ended(WORKED | {"cause": "Deadline", "seconds": 598}), graded=True, inspected=True).stop_reason
        == "TimeLimit"
    )


def test_setup_has_its_own_time_and_does_not_lend_it_to_the_agent():
    with_setup = plan(pod={"seconds": 900})
    assert step(run_plan=with_setup) == Begin("agent", 900)
    assert step(ended(WORKED | {"cause": "Halted", "setup_seconds": 30}), run_plan=with_setup) == Begin(
        "agent", 530
    )


def test_a_halt_stops_the_pod_and_then_waits_or_ends():
    running = pod("Running", container("main", 3))
    assert isinstance(step(live(launched=True), now=9, pod=running, halt=Halt("Suspended", "No pool.")), Stop)
    stopped = ended(WORKED | {"cause": "Halted"})
    assert step(stopped, halt=Halt("Suspended", "")).phase == "Suspended"
    assert step(stopped, halt=Halt("Deleted", "")).stop_reason == "Deleted"


def test_the_horizon_ends_work_and_grades_what_can_be_paid_for():
    stopped, past = ended(WORKED | {"cause": "Halted"}), {"horizon": at(500)}
    assert step(stopped, **past) == step(stopped, halt=Halt("Paused", ""), **past) == Begin("grader", 600)
    for hopeless in (
        step(stopped, halt=Halt("Suspended", ""), **past),
        step(**past),
        step(stopped, now=10**5, **past),
    ):
        assert (hopeless.phase, hopeless.stop_reason) == ("Failed", "Horizon")


def test_an_image_that_does_not_come_frees_its_node():
    waiting = pod("Pending", GATE, container("sandbox", waiting="ErrImagePull"))
    assert "task:1" in step(live(launched=True), now=5, pod=waiting).message
    assert step(live(launched=True), now=25, pod=waiting).why.cause == "ImageUnavailable"


def test_failures_say_whose_fault_they_were():
    assert "task is at fault: no make" in step(ended({"cause": "TaskFault", "message": "no make"})).message
    crash = WORKED | {"cause": "Crashed", "seconds": 1, "message": "provider down"}
    assert step(ended(crash), now=1).until == at(2) and step(ended(*[crash] * 4)) == Begin("agent", 596)
    assert "platform is at fault" in step(ended(*[crash] * 5)).message
    assert step(ended(WORKED) + ended(*[crash] * 3, stage="grader"), conclusion=DONE).phase == "Failed"
    assert (
        step(ended(WORKED) + ended(*[crash] * 3, stage="inspector"), conclusion=DONE, graded=True).phase
        == "Completed"
    )


def test_an_agent_that_dies_on_a_402_ran_out_of_budget():
    facts = {"conclusion": Conclusion(stop="AgentError"), "graded": True, "inspected": True}
    assert [step(ended(WORKED), exhausted=each, **facts).stop_reason for each in (False, True)] == [
        "AgentError",
        "ModelBudget",
    ]
