"""The chart's own pods and secrets on a real cluster."""

import json

import pytest

from grantry.protocol.doors import CANARY_PORT, HEALTH_PORT
from hack.cluster import chart
from hack.cluster.kubectl import helm
from tests.support import city as the
from tests.support.cluster import is_ready, phase, pod
from tests.support.rendering import render

# Kills the start-up script and all its children later and later, and then lets it finish.
INTERRUPTED = """
for delay in 0.1 0.3 0.5 0.7 0.9 1.2 1.6 2.0; do
    timeout -s KILL $delay sh -c "$1" > /dev/null 2>&1
    kill -9 -1
    ls /data
    sleep 0.3
done
"""
ROLES = "select rolname from pg_roles where rolcanlogin and not rolsuper order by 1"


def test_every_pod_is_admitted_under_pod_security_restricted(cluster):
    label = "pod-security.kubernetes.io/enforce=restricted"
    done = cluster.attempt("label", "namespace", cluster.system.namespace, label, "--dry-run=server")
    assert (done.returncode, done.stderr) == (0, "")  # it warns of each pod that would be refused


def test_the_hook_makes_the_secrets_once_as_argo_cd_would_run_it(cluster, kube, tmp_path):
    controller = cluster.system.get("deployment", the.CONTROLLER)["spec"]["template"]["spec"]
    image = controller["containers"][0]["image"]
    values = {"images": {"grantry": image}, "controller": {"resources": {"requests": {"memory": "64Mi"}}}}
    objects = render(tmp_path, values, namespace=kube.namespace)
    kube.kubectl("label", "namespace", kube.namespace, "pod-security.kubernetes.io/enforce=restricted")
    seen = []
    for _ in range(2):
        kube.apply(
            *(objects[f"{kind}/grantry-setup"] for kind in ("ServiceAccount", "Role", "RoleBinding", "Job"))
        )
        kube.wait("job", "grantry-setup", lambda job: job["status"]["succeeded"])
        kube.delete("job", "grantry-setup")
        seen.append({each["metadata"]["name"]: each["data"] for each in kube.list("secrets")})
    assert seen[0] == seen[1]
    assert seen[0].keys() == {"grantry-postgresql", "grantry-proxy-ca"}


def test_a_tenant_cannot_read_the_metrics(cluster, kube):
    """The canary's port, on the same pods, is the control."""
    kube.apply(pod("tenant"))
    kube.wait("pod", "tenant", "Running")
    address = cluster.system.get("service", "grantry-gateway")["spec"]["clusterIP"]

    def connects(port):
        code = f"import socket; socket.create_connection(('{address}', {port}), 2)"
        return kube.attempt("exec", "tenant", "--", "python", "-c", code).returncode == 0

    kube.eventually(lambda: connects(CANARY_PORT), "the canary to answer")
    assert not connects(HEALTH_PORT)


@pytest.mark.disruptive
def test_upgrading_uninstalling_and_installing_again_lose_nothing_and_leave_nothing_stuck(cluster, kube):
    def secrets():
        return [
            cluster.system.get("secret", f"grantry-{name}")["data"] for name in ("postgresql", "proxy-ca")
        ]

    def journal():
        return set(the.sql(cluster, "select id, amount from journal").split())

    kube.apply(the.city(), the.grant("kept", "sleep 600"), the.grant("left", "sleep 600"))
    for run in ("kept-0", "left-0"):
        kube.wait("researchrun", run, "Running")
    kept, entries = secrets(), journal()
    assert entries
    release = [chart.RELEASE, "--namespace", chart.NAMESPACE]
    values = json.loads(helm("get", "values", *release, "--output=json"))

    def pods():
        return [(each["metadata"]["uid"], phase(each)) for each in the.agent_pods(kube, "kept-0")]

    def controllers():
        found = cluster.system.list("pods", "app.kubernetes.io/component=controller")
        return {each["metadata"]["uid"] for each in found}

    # An upgrade that restarts every server leaves the run in its pod.
    working, replaced = pods(), controllers()
    chart.install(values, {"workspaceRetention": "31d"})
    assert controllers().isdisjoint(replaced)
    assert "Phase:          Succeeded" in helm("test", *release)
    assert (secrets(), pods()) == (kept, working)
    try:
        helm("uninstall", *release, "--wait")
        kube.delete("grant", "left")  # a finalizer would hold it for ever
        kube.wait_gone("researchrun", "left-0")
        assert cluster.system.list("deployments,statefulsets,jobs") == []
    finally:
        chart.install(values)
    assert secrets() == kept
    assert journal() >= entries

    # The Services have moved, so the run goes on in a new pod. The deleted one is stopped and billed.
    kube.wait("researchrun", "kept-0", lambda run: run["status"]["attempts"] > 1 and phase(run) == "Running")
    kube.delete("grant", "kept")
    assert the.at_rest(kube) > 0
    assert "grant left" in the.message(kube.get("city", the.CITY))
    assert [phase(each) for each in the.agent_pods(kube, "left-0")] == ["Failed"]


def test_postgresql_survives_being_killed_during_its_first_start(cluster, kube, tmp_path):
    spec = render(tmp_path, {})["StatefulSet/grantry-postgresql"]["spec"]["template"]["spec"]
    script = spec["containers"][0]["command"][-1].replace("$$", "$")
    image = cluster.system.get("pod", "grantry-postgresql-0")["spec"]["containers"][0]["image"]
    variables = {"PGDATA": "/data/postgresql", "PGHOST": "/tmp"}
    variables |= {f"{part}_PASSWORD": part for part in ("CONTROLLER", "GATEWAY", "PROXY", "CLERK")}
    env = [{"name": name, "value": value} for name, value in variables.items()]
    mounts = [{"name": "data", "mountPath": "/data"}]
    # A shell as the first process reaps what is killed.
    server = pod(
        "server", "sh", "-c", "while :; do sleep 60; done", image=image, env=env, volumeMounts=mounts
    )
    server["spec"] |= {
        "securityContext": spec["securityContext"],
        "volumes": [{"name": "data", "emptyDir": {}}],
    }
    kube.apply(server)
    kube.wait("pod", "server", is_ready)

    assert "postgresql.draft" in kube.exec("server", "sh", "-c", INTERRUPTED, "sh", script)
    kube.exec("server", "sh", "-c", 'sh -c "$1" > /tmp/log 2>&1 &', "sh", script)

    def query(credentials):
        url = f"postgresql://{credentials}@{kube.get('pod', 'server')['status']['podIP']}/grantry"
        return kube.attempt("exec", "server", "--", "psql", "-At", url, "-c", ROLES).stdout.split()

    def log():
        return kube.exec("server", "cat", "/tmp/log")

    roles = kube.eventually(lambda: query("grantry:CONTROLLER"), "PostgreSQL to start", 60, seen=log)
    assert (
        roles
        == query("grantry_proxy:PROXY")
        == ["grantry", "grantry_clerk", "grantry_gateway", "grantry_proxy"]
    )
    assert query("grantry:PROXY") == query("postgres:CONTROLLER") == []
