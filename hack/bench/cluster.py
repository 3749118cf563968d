"""What the sections that run on the local cluster share."""

import json
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import orjson

from grantry.kube.user import UserClient
from grantry.kube.wire import Kind
from hack.cluster import chart
from hack.cluster.kubectl import Object, kubectl
from hack.layout import KUBECONFIG
from hack.shell import HackError

_AT_ONCE = 16
_ROLES = ("Maverick", "Follower", "Skeptic")
_MANDATES = ("Optimisers and learning rates.", "Architectures.", "Data and sampling.")


@cache
def api() -> UserClient:
    """For many requests: kubectl sends them one by one."""
    return UserClient(str(KUBECONFIG))


def for_each[T](action: Callable[[T], object], things: Iterable[T]) -> None:
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        list(threads.map(action, things))


def erase(namespace: str, kind: Kind, objects: Iterable[Object]) -> None:
    """For when their operator is stopped. Several times as fast as deleting their namespace."""

    def one(metadata: Object) -> None:
        path = kind.path(namespace, metadata["name"])
        if metadata.get("finalizers"):
            api().request("PATCH", path, {"metadata": {"finalizers": None}}, "merge-patch+json")
        api().request("DELETE", path)

    for_each(one, (each["metadata"] for each in objects))


def watch(kind: Kind, namespace: str, seconds: int = 300) -> Iterator[Object]:
    """Each object as it is now, and again after each change."""
    deadline, listed = time.monotonic() + seconds, api().request("GET", kind.path(namespace))
    yield from listed["items"]
    query = {"watch": "true", "timeoutSeconds": 30, "resourceVersion": listed["metadata"]["resourceVersion"]}
    while time.monotonic() < deadline:  # the server also ends a watch that falls behind
        rest = b""
        for piece in api().open("GET", kind.path(namespace), query=query):
            *lines, rest = (rest + piece).split(b"\n")
            for event in map(orjson.loads, lines):
                if event["type"] == "ERROR":
                    raise HackError(f"The watch of {kind.plural} failed: {event['object']['message']}")
                query["resourceVersion"] = event["object"]["metadata"]["resourceVersion"]
                yield event["object"]
    raise HackError(f"The {kind.plural} of {namespace} were not done in {seconds} s.")


def await_all(kind: Kind, namespace: str, count: int, done: Callable[[Object], object]) -> set[str]:
    names: set[str] = set()
    for found in filter(done, watch(kind, namespace)):
        names.add(found["metadata"]["name"])
        if len(names) == count:
            break
    return names


def in_phase(*phases: str) -> Callable[[Object], bool]:
    return lambda found: found.get("status", {}).get("phase") in phases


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


def lab(number: int, size: int = 10) -> Object:
    people = [
        {"name": f"i{number}-{each}", "role": _ROLES[each % 3], "riskTolerance": (3 + each % 8) / 10}
        for each in range(size)
    ]
    spec = {"city": "bench", "mandate": _MANDATES[number % 3], "investigators": people}
    return resource("Lab", f"lab-{number}", spec)


def found_city(namespace: str, **spec: object) -> None:
    create(namespace, resource("City", "bench", {"pool": 1_000_000} | spec))
    wait_for(namespace, "city/bench", "Active")


def scripted_grant(name: str, *command: str) -> Object:
    limits, agent = {"duration": "10m", "modelBudget": 0.05}, {"type": "Command", "command": command}
    work = {"brief": "Look around.", "runTemplate": {"limits": limits, "agent": agent}}
    return resource("Grant", name, {"city": "bench", "budget": 2} | work)


def create(namespace: str, *objects: Object) -> None:
    kubectl("create", "--namespace", namespace, "--filename=-", stdin="\n".join(map(json.dumps, objects)))


def wait_for(namespace: str, target: str, phase: str) -> None:
    """By a watch: polling would take CPU from what is measured."""
    condition = f"--for=jsonpath={{.status.phase}}={phase}"
    kubectl("wait", "--namespace", namespace, target, condition, "--timeout=5m")


def sql(query: str) -> str:
    psql = ["psql", "--username=postgres", "--dbname=grantry", "--host=/tmp", "--no-align", "--tuples-only"]
    server = ["--namespace", chart.NAMESPACE, f"{chart.RELEASE}-postgresql-0"]
    return kubectl("exec", "--stdin", *server, "--", *psql, "--set=ON_ERROR_STOP=1", stdin=query).strip()
