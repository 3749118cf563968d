import socket

import pytest

from grantry.api.settings import GpuType, ModelSettings, Tenant
from grantry.clerk.cluster import POLICIES, firewall
from hack.loopback.ports import free_port
from tests.support import city as the


def node(name, gpus=0, labels=None, ready="True", **spec):
    status = {"allocatable": {"cpu": "7900m", "memory": "32Gi", "nvidia.com/gpu": str(gpus)}}
    status["conditions"] = [{"type": "Ready", "status": ready}]
    return {"metadata": {"name": name, "labels": labels or {}}, "spec": spec, "status": status}


@pytest.fixture
def healthy(plugin, monkeypatch):
    async def enforced(_):
        return "Enforced"

    monkeypatch.setattr("grantry.clerk.cluster.firewall", enforced)
    put, taint = plugin.objects.put, {"key": "gpu", "effect": "NoSchedule"}
    for name in POLICIES:
        spec = {"policyName": f"grantry-{name}", "validationActions": ["Deny"]}
        put("validatingadmissionpolicybindings", {"metadata": {"name": name}, "spec": spec})
    default = {"name": "fast", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    put("storageclasses", {"metadata": default, "volumeBindingMode": "WaitForFirstConsumer"})
    put("nodes", node("secret-plain"))
    put("nodes", node("secret-big", 8, {"kind": "big"}, taints=[taint]))
    put("nodes", node("secret-down", 8, {"kind": "big"}, ready="False"))
    put("nodes", node("secret-cordoned", 8, {"kind": "big"}, unschedulable=True))
    big = {"price_per_hour": 2, "node_selector": {"kind": "big"}}
    settings = plugin.settings
    settings.gpu_types = {"big": GpuType(**big, tolerations=[{"key": "gpu", "operator": "Exists"}])}
    settings.gpu_types["intolerant"] = GpuType(**big)
    price = {"input": 1, "output": 4}
    settings.models = {"default": ModelSettings(base_url="http://secret.invalid", model="m", price=price)}
    settings.tenants = {"team-a": Tenant(max_pool=500), "secret-team": Tenant(max_pool=777)}


async def test_a_healthy_cluster_passes_and_tells_nothing_of_others(plugin, healthy):
    found = {each["check"]: each for each in await plugin.json("doctor")}
    assert {name: each["outcome"] for name, each in found.items() if each["outcome"] != "ok"} == {
        "GPU intolerant": "warning",
        **dict.fromkeys(("controller", "run on big", "run on intolerant", "real run"), "not checked"),
    }
    assert found["GPU big"]["detail"].startswith("8 in all") and "maxPool 500" in found["limits"]["detail"]
    told = await (await plugin.ask("/cluster")).text()
    assert "secret" not in told and "777" not in told


async def test_each_fault_fails_its_own_check(plugin, healthy):
    plugin.given(the.city(models={"judge": "absent", "inspector": "unpriced"}))
    plugin.settings.models["unpriced"] = ModelSettings(base_url="http://secret.invalid", model="home-made")
    plugin.settings.storage_class_name, plugin.settings.runtime_class_name = "slow", "gvisor"
    plugin.find("validatingadmissionpolicybindings", "credit", None)["spec"]["validationActions"] = ["Warn"]
    result = await plugin.attempt("doctor")
    assert result.exit_code == 1
    assert "Failed: admission, runtime class, storage, model absent, price of unpriced." in result.stderr


async def test_enforcement_needs_one_port_that_answers_and_one_that_does_not():
    with socket.create_server(("127.0.0.1", 0)) as server:
        answers, silent = server.getsockname()[1], free_port()
        assert await firewall("127.0.0.1", silent, answers) == "Enforced"
        assert await firewall("127.0.0.1", answers, answers) == "NotEnforced"
        assert await firewall("127.0.0.1", silent, silent) == "GatewayDown"
