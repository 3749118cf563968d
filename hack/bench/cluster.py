"""What the sections that run on the local cluster share."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from hack.cluster import chart
from hack.cluster.kubectl import Object, kubectl


@contextmanager
def new_namespace() -> Iterator[str]:
    name = f"bench-{uuid.uuid4().hex[:8]}"
    kubectl("create", "namespace", name)
    try:
        kubectl("wait", "--for=create", "serviceaccount/default", "--namespace", name)
        yield name
    finally:
        kubectl("delete", "namespace", name)  # waits, so that the next section has the machine


def resource(kind: str, name: str, spec: Object, api_version: str = "grantry.dev/v1alpha1") -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def create(namespace: str, *objects: Object) -> None:
    kubectl("create", "--namespace", namespace, "--filename=-", stdin="\n".join(map(json.dumps, objects)))


def wait_for(namespace: str, target: str, phase: str) -> None:
    """By a watch: polling would take CPU from what is measured."""
    condition = f"--for=jsonpath={{.status.phase}}={phase}"
    kubectl("wait", "--namespace", namespace, target, condition, "--timeout=5m")


def sql(query: str) -> str:
    psql = ["psql", "--username=postgres", "--dbname=grantry", "--host=/tmp", "--no-align", "--tuples-only"]
    server = ["--namespace", chart.NAMESPACE, f"{chart.RELEASE}-postgresql-0"]
    return kubectl("exec", *server, "--", *psql, "--command", query).strip()
