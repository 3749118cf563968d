"""What the mayor's edits and deletions do to money and to running work."""

from grantry.money.amounts import micros
from tests.support import city as the
from tests.support.city import at_rest, because, credit, message
from tests.support.cluster import phase


def set_pool(kube, pool):
    kube.patch("city", the.CITY, {"spec": {"pool": pool}})


def test_the_pool_opens_suspends_and_resumes_calls_in_order(kube):
    def settles(reserved, **reasons):
        for name, reason in reasons.items():
            kube.wait("call", name, because(reason))
        kube.wait("city", the.CITY, lambda found: credit(found)["reserved"] == micros(reserved))

    is_open, suspended, short = "AwaitingAnswers", "Suspended", "InsufficientCredit"
    kube.apply(the.city(pool=10), the.visitors(), the.call("a", 10))
    settles(10, a=is_open)
    kube.apply(the.call("b", 20), the.call("c", 15))
    settles(10, b=short, c=short)
    set_pool(kube, 30)
    settles(30, b=is_open, c=short)
    set_pool(kube, 45)
    settles(45, c=is_open)

    set_pool(kube, 29)
    settles(10, a=is_open, b=suspended, c=suspended)
    assert "b, c" in message(kube.get("city", the.CITY))
    kube.apply(the.call("d", 1))  # it would fit, but suspended work goes first
    assert "$35.00, goes first" in message(kube.wait("call", "d", because(short)))
    kube.delete("call", "d")
    set_pool(kube, 44)
    settles(30, b=is_open, c=suspended)

    kube.patch("call", "a", {"spec": {"budget": 40}})
    assert "short by $16.00" in message(kube.wait("call", "a", because(short)))
    set_pool(kube, 75)
    settles(75, a=is_open, c=is_open)

    kube.patch("city", the.CITY, {"spec": {"suspend": True}})
    settles(0, a=suspended, b=suspended, c=suspended)
    assert phase(kube.get("city", the.CITY)) == "Suspended"
    assert "harbour is suspended" in message(kube.get("call", "a"))
    kube.patch("city", the.CITY, {"spec": {"suspend": False}})
    settles(75, a=is_open, b=is_open, c=is_open)


def test_a_settled_grant_reopens_and_a_citys_spending_survives_its_deletion(kube):
    kube.apply(the.city(pool=2), the.task(), the.grant("once", "echo kept > notes", task="pebbles"))
    settled = kube.wait("grant", "once", "Settled", timeout=240)
    spent = at_rest(kube)
    assert credit(settled) == {"reserved": 0, "spent": spent, "returned": micros(2) - spent} and spent > 0

    kube.delete("city", the.CITY)
    kube.apply(the.city(pool=0.000001))
    assert credit(kube.wait("city", the.CITY, "Overcommitted"))["spent"] == spent
    more = {"grant": "once", "resumeFrom": "once-0", "limits": {"duration": "10m", "modelBudget": 2}}
    kube.apply(the.resource("ResearchRun", "more", more))
    assert "pool of City harbour is short" in message(
        kube.wait("grant", "once", because("InsufficientCredit"))
    )
    set_pool(kube, 10)
    assert "budget of Grant once is short" in message(
        kube.wait("researchrun", "more", because("InsufficientCredit"))
    )
    kube.delete("researchtask", "pebbles")  # the grant has its snapshot
    kube.patch("grant", "once", {"spec": {"budget": 3}})
    kube.wait("researchrun", "more", "Completed", timeout=240)
    assert credit(kube.wait("grant", "once", "Settled"))["spent"] == at_rest(kube) > spent


def test_deletions_stop_work_and_return_credit_whatever_else_is_gone(kube):
    guarded = the.grant("pair", "sleep 600", budget=4, limits={"gpus": 1}, runs=2, task="pebbles")
    guarded["metadata"]["finalizers"] = ["example.org/backup"]
    kube.apply(the.city(), the.task(), guarded)
    for run in ("pair-0", "pair-1"):
        kube.wait("researchrun", run, "Running")
    namespace = kube.get("grant", "pair")["status"]["namespace"]
    assert (
        kube.within(namespace).get("resourcequota", "grant")["spec"]["hard"]["requests.nvidia.com/gpu"] == "2"
    )

    kube.delete("researchrun", "pair-0")
    (stopped,) = the.agent_pods(kube, "pair-0")
    assert phase(stopped) == "Failed"
    assert credit(kube.wait("grant", "pair", lambda found: credit(found)["spent"]))["spent"] > 0

    # A pod that is drained away is billed, and the run goes on in another with the time that is left.
    (drained,) = the.agent_pods(kube, "pair-1")
    kube.within(namespace).delete("pod", drained["metadata"]["name"])
    again = kube.wait(
        "researchrun", "pair-1", lambda run: run["status"]["attempts"] == 2 and phase(run) == "Running"
    )
    (replacement,) = the.agent_pods(kube, "pair-1")
    hourly = 2 + 0.04 + 0.005
    assert (
        replacement["spec"]["activeDeadlineSeconds"]
        == 600 - round(again["status"]["spent"]["compute"] / hourly * 3600)
        < 600
    )
    assert not kube.get("researchrun", "pair-0")  # a deleted run is not made again

    kube.delete("researchtask", "pebbles")
    kube.delete("city", the.CITY)
    kube.wait("researchrun", "pair-1", "Suspended")
    kube.delete("grant", "pair", wait=False)
    kube.wait("grant", "pair", lambda found: found["metadata"]["finalizers"] == ["example.org/backup"])
    kube.patch("grant", "pair", {"metadata": {"finalizers": None}})
    kube.wait_gone("namespace", namespace)
    kube.apply(the.city())
    assert at_rest(kube) > micros(again["status"]["spent"]["compute"])


def test_a_run_whose_namespace_is_deleted_fails_as_the_platforms_fault(kube):
    kube.apply(the.city(), the.resource("ResearchRun", "homeless-1", {"grant": "other"}))
    kube.apply(the.grant("homeless", "sleep 600", runs=2))
    kube.wait("researchrun", "homeless-0", "Running")  # although its sibling's name is taken
    kube.delete(
        "namespace", kube.wait("grant", "homeless", because("NameTaken"))["status"]["namespace"], wait=False
    )
    assert kube.wait("researchrun", "homeless-0", because("WorkspaceLost"))["status"]["spent"]["compute"] > 0
    kube.apply(the.resource("ResearchRun", "heir", {"grant": "homeless", "resumeFrom": "homeless-0"}))
    assert phase(kube.wait("researchrun", "heir", because("WorkspaceLost"))) == "Failed"
    kube.delete("grant", "homeless")
    at_rest(kube)


def test_the_horizon_ends_running_and_waiting_work(kube):
    kube.apply(the.city(models={"researcher": "rehearsal-slow"}), the.visitors("wren", "finch"))
    kube.apply(the.call(budget=50, review={"minimumScore": 0}), the.proposal("slow"))
    other = {"title": "A larger batch", "method": "Spread one very large batch over many GPUs."}
    kube.apply(the.proposal("wide", "finch", limits={"gpus": 64, "duration": "5m"}, **other))
    kube.wait("researchrun", "slow-0", "Running")
    kube.wait("researchrun", "wide-0", because("Unschedulable"))
    kube.delete("lab", "visitors")  # funded work outlives its lab and its proposal
    kube.delete("proposal", "slow")
    kube.patch("call", "thrift", {"spec": {"horizon": "1s"}})
    kube.wait("call", "thrift", "Completed", timeout=240)

    slow, wide = (kube.get("researchrun", name)["status"] for name in ("slow-0", "wide-0"))
    assert (slow["phase"], slow["stopReason"]) == ("Completed", "Horizon") and slow["verdict"]
    assert (wide["phase"], wide["stopReason"], wide["spent"]["total"]) == ("Failed", "Horizon", 0)
    spent = at_rest(kube)

    # A run added afterwards reopens its grant with credit from the pool, and no more of the call's budget.
    kube.apply(the.resource("ResearchRun", "encore", {"grant": "wide"}))
    kube.wait("researchrun", "encore", because("Unschedulable"))
    budget = micros(kube.get("grant", "wide")["spec"]["budget"])
    kube.wait("city", the.CITY, lambda found: credit(found)["reserved"] == budget)
    kube.delete("researchrun", "encore")
    assert at_rest(kube) == spent
    kube.wait("call", "thrift", "Completed")
