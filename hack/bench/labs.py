"""New Labs made Active, beside a kopf operator with empty handlers on a copy of their CRD."""

import json
import time
from collections.abc import Callable
from threading import Thread

import yaml

from grantry.api.lab import Lab
from grantry.api.resource import VERSION
from grantry.kube.wire import Kind, kind_of
from hack.bench import bare_kopf, meters
from hack.bench.cluster import api, await_all, erase, for_each, found_city, in_phase, lab
from hack.bench.report import Table
from hack.cluster.kubectl import Object, apply, kubectl
from hack.layout import ROOT

LABS = 2000
LEAST_TIMES = 2
_OTHER_GROUP = "bench.example.com"


def _rate(
    kind: Kind, namespace: str, done: Callable[[Object], object], status: Object | None = None
) -> float:
    """From the first creation until the last is done, once one Lab has shown that the operator is up.

    Given a `status`, it writes that itself, in place of an operator.
    """

    def make(number: int) -> None:
        api().request("POST", kind.path(namespace), lab(number) | {"apiVersion": kind.api_version})
        if status:
            change = [{"op": "add", "path": "/status", "value": status}]
            api().request(
                "PATCH", f"{kind.path(namespace, f'lab-{number}')}/status", change, "json-patch+json"
            )

    make(LABS)
    await_all(kind, namespace, 1, done)
    began = time.perf_counter()
    Thread(target=for_each, args=(make, range(LABS))).start()
    await_all(kind, namespace, LABS + 1, done)
    return LABS / (time.perf_counter() - began)


def _erase_all(kind: Kind, namespace: str) -> None:
    erase(namespace, kind, api().request("GET", kind.path(namespace))["items"])


def _bare_rate(namespace: str) -> float:
    def handled(found: Object) -> bool:
        metadata = found["metadata"]
        return "finalizers" in metadata and "last-handled" in str(metadata.get("annotations"))

    (file,) = (ROOT / "crds").glob("*labs*")
    crd, name = yaml.safe_load(file.read_text()), f"labs.{_OTHER_GROUP}"
    crd["metadata"], crd["spec"]["group"] = {"name": name}, _OTHER_GROUP
    crd["spec"]["names"] = {"kind": "Lab", "plural": "labs"}
    apply(json.dumps(crd))
    kind = Kind(f"{_OTHER_GROUP}/{VERSION}", "labs")
    try:
        kubectl("wait", f"crd/{name}", "--for=condition=Established")
        with bare_kopf.operator(namespace, _OTHER_GROUP, bare_kopf.EMPTY_HANDLERS.format(group=_OTHER_GROUP)):
            return _rate(kind, namespace, handled)
    finally:
        _erase_all(kind, namespace)
        kubectl("delete", f"crd/{name}")


def _rate_with_no_operator(namespace: str) -> float:
    """What the API server allows when the load generator writes the same status itself."""
    kind = kind_of(Lab)
    status = api().request("GET", kind.path(namespace, "lab-0"))["status"]
    with meters.controller_stopped():
        _erase_all(kind, namespace)
        rate = _rate(kind, namespace, in_phase("Active"), status)
        _erase_all(kind, namespace)
    return rate


def measure(namespace: str) -> Table:
    theirs = _bare_rate(namespace)
    found_city(namespace)
    ours = _rate(kind_of(Lab), namespace, in_phase("Active"))
    unaided = _rate_with_no_operator(namespace)
    table = Table("New Labs", ["Work", "kopf, empty handlers", "Grantry", "Ratio", "Target"])
    table.add(
        *(f"{LABS:,} Labs of ten to Active", f"{theirs:.0f}/s", f"{ours:.0f}/s", f"{ours / theirs:.1f}x"),
        target=f"at least {LEAST_TIMES}x",
        met=ours >= LEAST_TIMES * theirs,
    )
    table.add("The same two writes, with no operator", "", f"{unaided:.0f}/s", f"{unaided / theirs:.1f}x")
    return table
