"""Which nodes could take a run's pod."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from grantry.api.settings import GpuType
from grantry.kube.client import quantity
from grantry.protocol.json import Json


def _tolerated(taint: Json, tolerations: Sequence[Mapping[str, Any]]) -> bool:
    return taint["effect"] == "PreferNoSchedule" or any(
        each.get("key") in (None, "", taint["key"])
        and each.get("effect") in (None, "", taint["effect"])
        and (each.get("operator") == "Exists" or each.get("value", "") == taint.get("value", ""))
        for each in tolerations
    )


def open_to(nodes: Iterable[Json], gpu: GpuType | None = None) -> list[Json]:
    """Those that are ready, and whose labels and taints admit the pod."""
    selector, tolerations = (gpu.node_selector, gpu.tolerations) if gpu else ({}, [])
    return [
        node
        for node in nodes
        if not node["spec"].get("unschedulable")
        and any(
            (each["type"], each["status"]) == ("Ready", "True")
            for each in node["status"].get("conditions", [])
        )
        and selector.items() <= node["metadata"].get("labels", {}).items()
        and all(_tolerated(taint, tolerations) for taint in node["spec"].get("taints", []))
    ]


def allocatable(node: Json, resource: str) -> Decimal:
    return quantity(node["status"].get("allocatable", {}).get(resource, "0"))
