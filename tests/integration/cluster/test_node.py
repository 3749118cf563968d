"""What the other tests take for granted about the local cluster."""

import http.server
import socket
import threading
import urllib.request

import pytest

from hack.cluster import lifecycle, native
from hack.cluster.node.plan import API_PORT, NODE_IP, VAR
from hack.cluster.uplink import uplink
from hack.shell import run
from tests.support.cluster import condition, pod

SERVE = "python -m http.server 8000 & python -m http.server 8001"
PROBE = """
import socket, sys
for target in sys.argv[1:]:
    host, port = target.split(":")
    try:
        socket.create_connection((host, int(port)), timeout=0.7)
        print(target)
    except OSError:
        pass
"""


@pytest.fixture
def native_only():
    if lifecycle.uses_kind():
        pytest.skip("this is about the native node")


@pytest.fixture(scope="module")
def site(cluster):
    """A namespace with a server, on ports 8000 (named web) and 8001 behind a Service, and a client."""
    ports = [{"name": "web", "port": 8000}, {"name": "other", "port": 8001}]
    server = pod(
        "server",
        *("sh", "-c", SERVE),
        labels={"role": "server"},
        ports=[{"name": "web", "containerPort": 8000}],
        readinessProbe={"tcpSocket": {"port": 8001}, "periodSeconds": 1},
    )
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "server"}}
    with cluster.new_namespace("node") as name:
        site = cluster.within(name)
        site.apply(server, pod("client", labels={"role": "client"}))
        site.apply(service | {"spec": {"selector": {"role": "server"}, "ports": ports}})
        site.wait("pod", "server", lambda found: condition(found, "Ready")["status"] == "True")
        site.wait("pod", "client", "Running")
        site.ip = site.get("service", "server")["spec"]["clusterIP"]
        yield site


@pytest.fixture
def restrict(site):
    def apply(**spec):
        kind = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"}
        site.apply(kind | {"metadata": {"name": "rule"}, "spec": spec})

    yield apply
    site.delete("networkpolicy", "rule")


def expect_reach(site, expected, among):
    def reached():
        return site.exec("client", "python", "-c", PROBE, *among).split()

    site.eventually(lambda: reached() == expected, f"the client to reach only {expected}", 30, seen=reached)


def test_services_have_names_and_kubectl_reaches_pods(site):
    expect_reach(site, ["server:8000"], among=["server:8000"])
    with site.port_forward("service/server", 8000) as port:
        urllib.request.urlopen(f"http://127.0.0.1:{port}/?forwarded").close()
    site.eventually(lambda: "/?forwarded" in site.logs("server"), "the request in the log", 30)


def test_ingress_is_limited_to_the_peers_and_named_ports_of_a_policy(site, restrict):
    both = [f"{site.ip}:8000", f"{site.ip}:8001"]
    server = {"matchLabels": {"role": "server"}}
    expect_reach(site, both, among=both)
    for role, expected in [("client", both[:1]), ("stranger", [])]:
        peers = [{"podSelector": {"matchLabels": {"role": role}}}]
        restrict(podSelector=server, ingress=[{"from": peers, "ports": [{"port": "web"}]}])
        expect_reach(site, expected, among=both)


@pytest.mark.disruptive
def test_egress_is_limited_towards_the_node_too_until_the_enforcer_is_off(site, restrict, native_only):
    targets = [f"{site.ip}:8000", f"{site.ip}:8001", f"{NODE_IP}:{API_PORT}"]
    rule = {"to": [{"namespaceSelector": {}}], "ports": [{"port": 8001, "endPort": 8005}]}
    restrict(podSelector={"matchLabels": {"role": "client"}}, policyTypes=["Egress"], egress=[rule])
    expect_reach(site, targets[1:2], among=targets)
    with site.policies_unenforced():
        expect_reach(site, targets, among=targets)
    expect_reach(site, targets[1:2], among=targets)


def test_a_new_pod_is_restricted_from_its_first_packet(site, restrict, native_only):
    restrict(podSelector={"matchLabels": {"role": "new"}}, policyTypes=["Egress"])
    script = f"curl --silent --output /dev/null --max-time 3 {site.ip}:8000"
    site.apply(pod("denied", "sh", "-c", script, labels={"role": "new"}), pod("free", "sh", "-c", script))
    site.wait("pod", "free", "Succeeded")
    (container,) = site.wait("pod", "denied", "Failed")["status"]["containerStatuses"]
    assert container["state"]["terminated"]["exitCode"] == 28  # curl's time-out


def test_a_pod_gets_gpus_and_a_writable_volume_that_is_destroyed_with_its_claim(kube, native_only):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    writer = pod(
        "writer",
        *("touch", "/data/file"),
        volumeMounts=[{"name": "data", "mountPath": "/data", "subPath": "part"}],
        resources={"limits": {"nvidia.com/gpu": 1}},
    )
    writer["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    kube.apply(
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": spec}
    )
    kube.apply(writer)
    kube.wait("pod", "writer", "Succeeded")
    volume = kube.get("pvc", "data")["spec"]["volumeName"]
    folder = VAR / "lib/volumes" / volume
    assert (folder / "part/file").exists()
    kube.delete("pod", "writer")
    kube.delete("pvc", "data")
    kube.wait_gone("pv", volume)
    assert not folder.exists()


def test_the_node_has_no_link_but_to_its_pods(cluster, native_only):
    links = [line.split()[0] for line in run(*native.inside("ip", "-brief", "link")).splitlines()]
    assert [link for link in links if not link.startswith("veth")] == ["lo", "node0"]
    assert run(*native.inside("ip", "link", "show", "master", "node0")) == ""


@pytest.fixture
def local_port():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def answers(site, url):
    return "Unsupported method" in site.attempt("exec", "client", "--", "curl", "--max-time", "3", url).stdout


def test_an_uplink_reaches_a_server_on_loopback_only_while_it_is_open(site, local_port):
    with uplink(f"http://127.0.0.1:{local_port}/v1") as url:
        assert url.endswith("/v1")
        assert answers(site, url)
    assert not answers(site, url)


def test_an_uplink_keeps_the_name_of_a_provider(site, local_port, monkeypatch, native_only):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: resolve("127.0.0.1", *rest))
    wanted = f"http://provider.test:{local_port}/v1"
    with uplink(wanted) as url:
        assert url == wanted
        site.eventually(lambda: answers(site, url), "the name to resolve", 15)
    assert not answers(site, url)
