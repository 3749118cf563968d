"""The local cluster, for tests. A conftest.py imports the `cluster` and `namespace` fixtures from here."""

import json
import os
import re
import select
import subprocess
import time
import uuid
from contextlib import closing, contextmanager, suppress

import pytest
import yaml

from hack.cluster import chart, lifecycle, native
from hack.cluster.kubectl import ENVIRONMENT, KUBECTL
from hack.layout import KUBECONFIG
from hack.shell import environment

SYSTEM_NAMESPACE = chart.NAMESPACE
GRANTRY_IMAGE = "localhost/grantry:local"
SANDBOX_IMAGE = "localhost/grantry-sandbox:local"


class KubectlError(Exception):
    """Its text is what kubectl said, for `pytest.raises(KubectlError, match=...)`."""


def phase(found):
    return found.get("status", {}).get("phase")


def condition(found, kind):
    """The object's condition of that type, or {}."""
    return next((c for c in found.get("status", {}).get("conditions", []) if c["type"] == kind), {})


def is_ready(found):
    return condition(found, "Ready").get("status") == "True"


def has_ended(run):
    return phase(run) in ("Completed", "Failed")


def pod(name, *command, labels=None, image=SANDBOX_IMAGE, **container):
    """A pod that Pod Security `restricted` admits. Further keywords are fields of its container, `main`."""
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "securityContext": {
                "runAsNonRoot": True,
                "fsGroup": 1000,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "containers": [
                {
                    "name": "main",
                    "image": image,
                    "command": list(command) or ["sleep", "3600"],
                    "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
                    **container,
                }
            ],
        },
    }


def _require_solitude():
    assert "PYTEST_XDIST_WORKER" not in os.environ, "this disturbs other tests: mark it `disruptive`"


class Cluster:
    """kubectl with short words. `cluster.within(namespace)` is the same with a default namespace."""

    kubeconfig = KUBECONFIG

    def __init__(self, namespace=None):
        self.namespace = namespace

    def within(self, namespace):
        return Cluster(namespace)

    @property
    def system(self):
        """Where the chart is installed."""
        return self.within(SYSTEM_NAMESPACE)

    def _command(self, *arguments):
        return [KUBECTL, *(["--namespace", self.namespace] if self.namespace else []), *map(str, arguments)]

    def attempt(self, *arguments, stdin=""):
        """Run kubectl and return the CompletedProcess, whatever its exit status."""
        options = {"input": stdin, "capture_output": True, "text": True, "env": environment(ENVIRONMENT)}
        return subprocess.run(self._command(*arguments), **options)

    def kubectl(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode:
            raise KubectlError(f"kubectl {' '.join(map(str, arguments))}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def apply(self, *manifests):
        """Each is a dict, YAML text or the Path of a YAML file."""
        texts = (
            json.dumps(m) if isinstance(m, dict) else m if isinstance(m, str) else m.read_text()
            for m in manifests
        )
        return self.kubectl("apply", "--filename", "-", stdin="".join(f"---\n{text}\n" for text in texts))

    def get(self, kind, name):
        """The object, or None."""
        return json.loads(self.kubectl("get", kind, name, "--ignore-not-found", "--output=json") or "null")

    def list(self, kind, selector="", everywhere=False):
        flags = [f"--selector={selector}", f"--all-namespaces={everywhere}", "--output=json"]
        return json.loads(self.kubectl("get", kind, *flags))["items"]

    def patch(self, kind, name, changes, *flags):
        self.kubectl("patch", kind, name, "--type=merge", "--patch", json.dumps(changes), *flags)

    def delete(self, kind, name, wait=True):
        self.kubectl("delete", kind, name, "--ignore-not-found", f"--wait={wait}", "--timeout=120s")

    def logs(self, target, *flags):
        return self.kubectl("logs", target, *flags)

    def exec(self, target, *command, container=None, stdin=""):
        flags = ["--stdin"] * bool(stdin) + [f"--container={container}"] * bool(container)
        return self.kubectl("exec", target, *flags, "--", *command, stdin=stdin)

    def _gave_up(self, timeout, what, seen):
        return pytest.fail.Exception(f"Waited {timeout} s for {what}.\n{seen}\n{self.dump()}", pytrace=False)

    def eventually(self, probe, what, timeout=120, seen=lambda: ""):
        """Return the first true value of `probe()`, or fail with the state of the cluster."""
        deadline = time.monotonic() + timeout
        while not (value := probe()):
            if time.monotonic() > deadline:
                raise self._gave_up(timeout, what, seen())
            time.sleep(0.5)
        return value

    def _versions(self, kind, name, until):
        """The object as it is, then after each change and each half second. Far cheaper than polling."""
        flags = [
            "--watch",
            "--output-watch-events",
            "--output=json",
            f"--field-selector=metadata.name={name}",
        ]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "env": environment(ENVIRONMENT)}
        while time.monotonic() < until:  # a watch may end at any time
            with subprocess.Popen(self._command("get", kind, *flags), **options) as watch:
                try:
                    found, unread = None, b""
                    while time.monotonic() < until:
                        if select.select([watch.stdout], [], [], 0.5)[0]:
                            if not (chunk := os.read(watch.stdout.fileno(), 2**20)):
                                break
                            *lines, unread = (unread + chunk).split(b"\n")
                            for event in map(json.loads, lines[-1:]):
                                found = event["object"] if event["type"] in ("ADDED", "MODIFIED") else None
                        yield found
                finally:
                    watch.kill()
            time.sleep(0.5)

    def wait(self, kind, name, holds=bool, timeout=120):
        """Return the object once `holds(object)`, where a KeyError means not yet, or once in that phase."""
        with closing(self._versions(kind, name, time.monotonic() + timeout)) as versions:
            for found in filter(None, versions):
                with suppress(KeyError):
                    if phase(found) == holds if isinstance(holds, str) else holds(found):
                        return found
        what = f"{kind}/{name} to be {holds if isinstance(holds, str) else 'as expected'}"
        raise self._gave_up(timeout, what, yaml.safe_dump(self.get(kind, name)))

    def wait_gone(self, kind, name, timeout=120):
        self.eventually(lambda: self.get(kind, name) is None, f"{kind}/{name} to go", timeout)

    def dump(self):
        views = [
            self.attempt("get", "grantry"),
            self.attempt("get", "pods", "--all-namespaces"),
            self.attempt("events", "--all-namespaces", "--types=Warning"),
            self.system.attempt("logs", "deployment/grantry-controller", "--tail=40"),
        ]
        return "\n\n".join("\n".join(view.stdout.splitlines()[-40:]) for view in views)

    @contextmanager
    def port_forward(self, target, port):
        """Yield the port on 127.0.0.1 that leads to a port of, say, "service/name"."""
        command = self._command("port-forward", "--address=127.0.0.1", target, f":{port}")
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment(ENVIRONMENT)
        ) as child:
            try:
                announced = re.search(r":(\d+) ->", child.stdout.readline())
                assert announced, f"could not forward to {target}"
                yield int(announced[1])
            finally:
                child.terminate()

    def scale(self, kind, name, replicas):
        """Return once exactly that many pods exist, all ready."""
        self.kubectl("scale", kind, name, f"--replicas={replicas}")
        labels = self.get(kind, name)["spec"]["selector"]["matchLabels"]
        selector = ",".join(f"{key}={value}" for key, value in labels.items())

        def readiness():
            return list(map(is_ready, self.list("pods", selector)))

        self.eventually(lambda: readiness() == [True] * replicas, f"{replicas} ready pods of {name}")

    @contextmanager
    def stopped(self, kind, name):
        """As in `with cluster.system.stopped("deployment", "grantry-controller"):`."""
        _require_solitude()
        replicas = self.get(kind, name)["spec"]["replicas"]
        try:
            self.scale(kind, name, 0)
            yield
        finally:
            self.scale(kind, name, replicas)

    def values(self, extra):
        """A context in which the chart has these values on top of its present ones."""
        _require_solitude()
        return chart.overridden(extra)

    @contextmanager
    def policies_unenforced(self):
        _require_solitude()
        if lifecycle.uses_kind():
            pytest.skip("kind's NetworkPolicy enforcer cannot be switched off")
        try:
            native.enforce_policies(False)
            yield
        finally:
            native.enforce_policies(True)

    @contextmanager
    def new_namespace(self, prefix="test"):
        name = f"{prefix}-{uuid.uuid4().hex[:8]}"
        self.kubectl("create", "namespace", name)
        try:
            self.within(name).wait("serviceaccount", "default")  # pods are refused until it exists
            yield name
        finally:
            self.delete("namespace", name, wait=False)


@pytest.fixture(scope="session")
def cluster():
    if reason := lifecycle.obstacle():
        pytest.skip(f"NOT RUN: {reason}")
    if not lifecycle.is_up():
        pytest.fail("The local cluster is not up: run `make up` first.", pytrace=False)
    return Cluster()


@pytest.fixture
def namespace(cluster):
    """The name of a new namespace."""
    with cluster.new_namespace() as name:
        yield name


@pytest.fixture
def kube(cluster, namespace):
    """The cluster, with the test's own namespace as the default."""
    return cluster.within(namespace)
