import json
import re

import pytest
import yaml
from hypothesis import assume, example, given
from hypothesis import strategies as st
from pydantic import ValidationError

from grantry.api.kinds import DEFINED, RESOURCES
from grantry.api.settings import EgressSettings, Settings
from grantry.controller.hooks.credentials import passwords
from grantry.manifests.names import NAMESPACE_PREFIX
from grantry.protocol import doors
from hack.cluster.chart import CHART
from hack.layout import ROOT
from hack.schemas.values import SCHEMA_PATH
from hack.shell import HackError
from tests.support.fuzzing import fuzzed, made_of
from tests.support.rendering import render

MODEL = {"baseUrl": "https://models.example/v1", "model": "large"}
FULL = {
    "models": {
        "default": MODEL | {"apiKeySecret": {"name": "provider", "key": "key"}},
        "in-house": MODEL | {"price": {"input": 0.2, "output": 0.6}, "contextWindow": 2_000_000},
    },
    "tenants": {"team-a": {"maxPool": 50_000_000, "maxGpus": 16}},
    "datasets": {"corpus": {"nfs": {"server": "files.example", "path": "/corpus"}, "size": "200Gi"}},
    "egress": {
        "privateHosts": ["mirror.infra.svc.cluster.local"],
        "huggingFace": {"tokenSecret": {"name": "hub", "key": "token"}},
        "extraCaSecret": {"name": "mirror-ca", "key": "ca.crt"},
    },
    "imagePullSecrets": ["registry"],
    "monitoring": {
        "serviceMonitor": {"enabled": True, "labels": {"release": "stack"}},
        "prometheusRule": {"enabled": True},
    },
}
SERVERS = ("controller", "gateway", "proxy", "clerk")


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    return render(tmp_path_factory.mktemp("chart"), {})


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return render(tmp_path_factory.mktemp("chart"), FULL)


def settings(objects):
    return Settings.model_validate_json(
        objects["ConfigMap/grantry-settings"]["data"]["settings.json"], extra="forbid"
    )


def template(objects, server):
    return objects[f"Deployment/grantry-{server}"]["spec"]["template"]


def hook(objects, name):
    """The arguments of its Job."""
    return objects[f"Job/grantry-{name}"]["spec"]["template"]["spec"]["containers"][0]["command"][4:]


def secrets_given(objects, server):
    pod = template(objects, server)["spec"]
    sources = [
        source["secret"] for source in pod["volumes"][-1]["projected"]["sources"] if "secret" in source
    ]
    variables = [variable["valueFrom"].get("secretKeyRef") for variable in pod["containers"][0]["env"]]
    files = {
        item["path"]: f"{source['name']}/{item['key']}" for source in sources for item in source["items"]
    }
    [database] = filter(None, variables)
    return files | {"env": f"{database['name']}/{database['key']}"}


def test_values_yaml_shows_every_setting_with_the_programs_default(default):
    shown = yaml.safe_load((CHART / "values.yaml").read_text())
    assert shown.keys() == json.loads(SCHEMA_PATH.read_text())["properties"].keys() - {"global"}
    ours = {"installation", "gpu_types", "default_gpu_type"}
    assert settings(default).model_dump(exclude=ours) == Settings().model_dump(exclude=ours)


def test_the_defaults_have_a_gpu_type_and_no_model(default):
    assert settings(default).models == {}
    assert settings(default).default_gpu_type in settings(default).gpu_types


def test_values_reach_the_programs_and_roll_their_pods(default, full):
    assert settings(full).models["in-house"].context_window == 2_000_000
    assert settings(full).tenants["team-a"].max_pool == 50_000_000
    assert f"Service/{settings(full).installation.gateway_service}" in full
    assert f"Service/{settings(full).installation.proxy_service}" in full
    for server in SERVERS:
        assert template(default, server)["metadata"] != template(full, server)["metadata"]


def test_each_server_is_given_only_its_own_secrets(full):
    assert secrets_given(full, "controller") == {
        "env": "grantry-postgresql/controllerUrl",
        "pull-secrets/registry/.dockerconfigjson": "registry/.dockerconfigjson",
    }
    assert secrets_given(full, "gateway") == {
        "env": "grantry-postgresql/gatewayUrl",
        "ca/tls.crt": "grantry-proxy-ca/tls.crt",
        "keys/default": "provider/key",
    }
    assert secrets_given(full, "proxy") == {
        "env": "grantry-postgresql/proxyUrl",
        "ca/tls.crt": "grantry-proxy-ca/tls.crt",
        "ca/tls.key": "grantry-proxy-ca/tls.key",
        "extra-ca.crt": "mirror-ca/ca.crt",
        "tokens/huggingFace": "hub/token",
    }
    assert secrets_given(full, "clerk") == {"env": "grantry-postgresql/clerkUrl"}
    mounts = [template(full, server)["spec"]["automountServiceAccountToken"] for server in SERVERS]
    assert mounts == [True, False, False, True]


def test_the_chart_and_the_code_agree_on_ports_and_names(full):
    def ports(server):
        return {port["containerPort"] for port in template(full, server)["spec"]["containers"][0]["ports"]}

    assert ports("gateway") == {doors.GATEWAY_PORT, doors.CANARY_PORT, doors.HEALTH_PORT}
    assert ports("proxy") == {doors.PROXY_PORT, doors.HEALTH_PORT}
    assert {"ports": [{"port": doors.CANARY_PORT}]} in full["NetworkPolicy/grantry-gateway"]["spec"][
        "ingress"
    ]
    assert f"'{NAMESPACE_PREFIX}'" in str(full["ValidatingAdmissionPolicy/grantry-namespaces"])
    for role in ("controller", "mayor", "viewer"):
        assert set(full[f"ClusterRole/grantry-{role}"]["rules"][0]["resources"]) == {
            r.plural for r in RESOURCES
        }


def test_the_controller_may_write_every_status(default):
    [rule] = [each for each in default["ClusterRole/grantry-controller"]["rules"] if "/status" in str(each)]
    assert set(rule["resources"]) == {f"{resource.plural}/status" for resource in RESOURCES}


def test_postgresql_has_more_shared_memory_than_a_containers_default(default):
    pod = default["StatefulSet/grantry-postgresql"]["spec"]["template"]["spec"]
    [name] = [
        each["name"] for each in pod["containers"][0]["volumeMounts"] if each["mountPath"] == "/dev/shm"
    ]
    assert {"name": name, "emptyDir": {"medium": "Memory"}} in pod["volumes"]


def test_crds_links_to_each_of_the_charts_definitions():
    assert {link.resolve() for link in (ROOT / "crds").iterdir()} == set((CHART / "files/crds").iterdir())


def test_definitions_outlive_the_release(default):
    kept = {
        name for name, found in default.items() if "keep" in found["metadata"].get("annotations", {}).values()
    }
    assert kept == {f"CustomResourceDefinition/{resource.plural}.grantry.dev" for resource in DEFINED}


def test_two_renderings_are_the_same_and_a_hook_makes_the_secrets(default, tmp_path):
    assert render(tmp_path, {}) == default
    assert not [name for name in default if name.startswith("Secret/")]
    assert hook(default, "setup") == [
        "grantry-system",
        "--authority=grantry-proxy-ca",
        "--database=grantry-postgresql",
    ]
    database = default["StatefulSet/grantry-postgresql"]["spec"]["template"]["spec"]["containers"][0]
    needed = {each["valueFrom"]["secretKeyRef"]["key"] for each in database["env"] if "valueFrom" in each}
    needed |= {secrets_given(default, server)["env"].partition("/")[2] for server in SERVERS}
    assert needed == passwords("host").keys()


def test_prometheus_is_pointed_at_every_server_and_keeps_the_cities_namespaces(default, full):
    assert not [name for name in default if name.startswith(("ServiceMonitor", "PrometheusRule"))]
    monitor = full["ServiceMonitor/grantry-servers"]
    assert monitor["metadata"]["labels"]["release"] == "stack"
    [endpoint] = monitor["spec"]["endpoints"]
    assert endpoint["honorLabels"]
    for server in SERVERS:
        service = full[f"Service/grantry-{server}"]
        assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        assert {"name": endpoint["port"], "port": doors.HEALTH_PORT} in service["spec"]["ports"]
    rules = yaml.safe_load((CHART / "files/alerts.yaml").read_text())
    assert full["PrometheusRule/grantry-alerts"]["spec"] == rules


def test_dashboards_are_shipped_for_the_sidecar(default):
    for file in (CHART / "files/dashboards").iterdir():
        shipped = default[f"ConfigMap/grantry-dashboard-{file.stem}"]
        assert shipped["metadata"]["labels"]["grafana_dashboard"] == "1"
        assert json.loads(shipped["data"][f"grantry-{file.name}"]) == json.loads(file.read_text())


def test_parts_can_be_left_out_or_brought_along(tmp_path):
    values = {
        "postgresql": {"existingSecret": "ours"},
        "proxy": {"enabled": False},
        "crds": {"install": False},
    }
    objects = render(tmp_path, values)
    assert not [
        name for name in objects if name.endswith(("-postgresql", "-proxy", "-setup", ".grantry.dev"))
    ]
    assert "proxy" not in hook(objects, "test")
    assert secrets_given(objects, "gateway") == {"env": "ours/gatewayUrl"}
    assert settings(objects).installation.proxy_service is None


def test_a_section_left_empty_takes_the_programs_defaults(tmp_path):
    found = settings(render(tmp_path, {"tracing": None, "egress": None}))
    assert (found.tracing, found.egress) == (Settings().tracing, Settings().egress)


@fuzzed
@example("34.1.2.3", 20)
@example("2001:db8::", 32)
@example("1:2:3:4::5:6:7:8", 64)
@given(st.ip_addresses().map(str) | made_of("1", "25", "6", "0", "f", ".", ":", "::"), st.integers(0, 130))
def test_helm_takes_the_networks_that_the_servers_can_read(address, length):
    network = f"{address}/{length}"
    assume("." not in address or ":" not in address)  # Helm refuses an IPv6 address with a dotted end
    try:
        readable = bool(EgressSettings(cluster_networks=[network]))
    except ValidationError:
        readable = False
    field = json.loads(SCHEMA_PATH.read_text())["properties"]["egress"]["properties"]["clusterNetworks"]
    assert bool(re.search(field["items"]["pattern"], network)) == readable


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"model": {}}, "'model' not allowed"),
        ({"models": {"default": {"model": "large"}}}, "/models/default.*missing property 'baseUrl'"),
        ({"models": {"default": MODEL | {"apiKey": "x"}}}, "'apiKey' not allowed"),
        ({"models": {"default": MODEL, "a/b": MODEL}}, "a/b"),
        ({"models": {"large": MODEL}}, 'defaultModel is "default", but models has only: large'),
        ({"prices": {"cpuHour": -1}}, "/prices/cpuHour"),
        ({"workspaceRetention": "a month"}, "/workspaceRetention"),
        ({"egress": {"privateHosts": ["https://mirror.example"]}}, "/egress/privateHosts/0"),
        ({"datasets": {"corpus": {"size": "1Gi"}}}, "datasets.corpus needs exactly one of"),
        ({"models": {"default": MODEL | {"baseUrl": "http://host:port/v1"}}}, "/models/default/baseUrl"),
        ({"search": {"semanticScholar": {"baseUrl": "papers.example"}}}, "/search/semanticScholar/baseUrl"),
        ({"egress": {"clusterNetworks": ["1.2.3/24"]}}, "/egress/clusterNetworks/0"),
        ({"tenants": {"Team-A": {"maxPool": 1}}}, "Team-A"),
        ({"acknowledgedSpending": {"harbour": 1}}, "harbour"),
    ],
)
def test_a_bad_value_is_named(tmp_path, values, message):
    with pytest.raises(HackError, match=message):
        render(tmp_path, values)
