"""Which nodes could take a run's pod."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from grantry.api.settings import GpuType
from grantry.kube.client import Kube, quantity
from grantry.kube.wire import Kind
from grantry.protocol.json import Json


def _tolerated(taint: Json, tolerations: Sequence[Mapping[str, Any]]) -> bool:
    return taint["effect"] == "PreferNoSchedule" or any(
        each.get("key") in (None, "", taint["key"])
        and each.get("effect") in (None, "", taint["effect"])
        and (each.get("operator") == "Exists" or each.get("value", "") == taint.get("value", ""))
        for each in tolerations
    )


@dataclass(frozen=True)
class Node:
    """The little that is needed of each: a cluster's Nodes, whole, can take hundreds of megabytes."""

    labels: dict[str, str]
    taints: list[Json]
    offers: dict[str, str]

    def allocatable(self, resource: str) -> Decimal:
        return quantity(self.offers.get(resource, "0"))

    def admits(self, gpu: GpuType | None = None) -> bool:
        selector, tolerations = (gpu.node_selector, gpu.tolerations) if gpu else ({}, [])
        tolerated = all(_tolerated(taint, tolerations) for taint in self.taints)
        return tolerated and selector.items() <= self.labels.items()


def _schedulable(node: Json) -> bool:
    conditions = {each["type"]: each["status"] for each in node["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and not node["spec"].get("unschedulable")


async def schedulable_nodes(kube: Kube) -> list[Node]:
    return [
        Node(
            each["metadata"].get("labels", {}),
            each["spec"].get("taints", []),
            each["status"].get("allocatable", {}),
        )
        async for page in kube.pages(Kind("v1", "nodes"))
        for each in page["items"]
        if _schedulable(each)
    ]
