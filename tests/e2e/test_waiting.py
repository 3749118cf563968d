"""Whatever is missing becomes a condition that names it, and clears once it is there."""

from tests.support import city as the
from tests.support.city import because, message
from tests.support.cluster import SANDBOX_IMAGE, phase


def test_a_call_names_each_thing_that_it_lacks(kube):
    def lacks(reason, name):
        waiting = kube.wait("call", "thrift", because(reason))
        assert phase(waiting) == "Pending" and name in message(waiting)

    kube.apply(the.call(task="pebbles", labs=["visitors"]))
    lacks("CityNotFound", the.CITY)
    kube.apply(the.city(pool=4, models={"judge": "oracle"}))
    lacks("ModelNotFound", "oracle")
    kube.apply(the.city(pool=4, models={"judge": "default"}))
    lacks("TaskNotFound", "pebbles")
    kube.apply(the.task(environment={"datasets": ["gravel"]}))
    lacks("DatasetNotFound", "gravel")
    kube.apply(the.task(files={"configMap": "starter"}, environment={}))
    lacks("LabNotFound", "visitors")
    kube.apply(the.visitors())
    lacks("FilesNotFound", "starter")
    assert "starter" in message(kube.get("researchtask", "pebbles"))
    kube.kubectl("create", "configmap", "starter", "--from-literal=notes.txt=Hello")
    lacks("InsufficientCredit", "short by $6.00")
    kube.wait("researchtask", "pebbles", "Ready")
    kube.patch("city", the.CITY, {"spec": {"pool": 10}})
    kube.wait("call", "thrift", "Open")


def test_a_grant_says_why_it_is_not_funded(kube):
    kube.apply(
        the.city(),
        the.grant("small", budget=0.1),
        the.grant("exotic", limits={"gpus": 1, "gpuType": "abacus"}),
        the.grant("forged", proposal="none"),
        the.resource("ResearchRun", "stray", {"grant": "absent"}),
    )
    assert "short by" in message(kube.wait("grant", "small", because("BudgetTooSmall")))
    assert "abacus" in message(kube.wait("grant", "exotic", because("UnknownGpuType")))
    kube.wait("grant", "forged", because("NotAwarded"))
    assert "absent" in message(kube.wait("researchrun", "stray", because("GrantNotFound")))
    assert the.at_rest(kube) == 0


def test_a_missing_image_is_named_costs_nothing_and_can_be_mended(kube):
    kube.apply(the.city(), the.task(environment={"image": "localhost/absent:1"}))
    kube.apply(the.grant("typo", "sleep 600", limits={"gpus": 1}, task="pebbles"))
    assert "localhost/absent:1" in message(kube.wait("researchrun", "typo-0", because("ImageUnavailable")))
    kube.apply(the.task(environment={"image": SANDBOX_IMAGE}))

    running = kube.wait("researchrun", "typo-0", "Running")["status"]
    first, *_, last = the.agent_pods(kube, "typo-0")
    assert phase(first) == "Failed"  # it no longer holds the GPU
    assert running["spent"]["total"] == 0 and last["spec"]["activeDeadlineSeconds"] == 600


def test_a_request_that_fits_no_node_waits_for_free(kube):
    kube.apply(the.city(), the.grant("wide", "sleep 600", budget=100, limits={"gpus": 40}))
    assert "nvidia.com/gpu" in message(kube.wait("researchrun", "wide-0", because("Unschedulable")))
    kube.patch("researchrun", "wide-0", {"spec": {"suspend": True}})
    assert kube.wait("researchrun", "wide-0", "Suspended")["status"]["spent"]["total"] == 0
    kube.patch("researchrun", "wide-0", {"spec": {"suspend": False}})
    kube.wait("researchrun", "wide-0", because("Unschedulable"))

    (node,) = (each["metadata"]["name"] for each in kube.list("nodes"))
    try:
        kube.patch("node", node, {"status": {"capacity": {"nvidia.com/gpu": "48"}}}, "--subresource=status")
        assert kube.wait("researchrun", "wide-0", "Running")["status"]["spent"]["total"] == 0
        assert the.agent_pods(kube, "wide-0")[-1]["spec"]["activeDeadlineSeconds"] == 600
    finally:
        kube.delete("grant", "wide")
        kube.patch("node", node, {"status": {"capacity": {"nvidia.com/gpu": "8"}}}, "--subresource=status")
