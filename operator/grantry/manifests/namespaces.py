"""A grant's namespace, and what confines and supplies the pods in it."""

from collections.abc import Iterable
from decimal import Decimal
from math import ceil
from typing import Any

from grantry.api.fields import size_in_bytes
from grantry.api.settings import Dataset, Settings
from grantry.manifests import launch, names
from grantry.protocol.doors import GATEWAY_PORT, PROXY_PORT
from grantry.protocol.json import Json
from grantry.protocol.plans import RunPlan, Snapshot, Stage

QUOTA = "grant"
_STORAGE = "requests.storage"

# What a pod takes from the quota if it holds only a container of Grantry's own.
OUR_DEMAND = {
    "pods": Decimal(1),
    "requests.cpu": Decimal(launch.OUR_MILLICPUS_REQUESTED) / 1000,
    "limits.cpu": Decimal(launch.OUR_MILLICPUS) / 1000,
    "requests.memory": Decimal(launch.OUR_MEMORY),
    "limits.memory": Decimal(launch.OUR_MEMORY),
    "limits.ephemeral-storage": Decimal(launch.OUR_SCRATCH),
}


def _object(kind: str, name: str, namespace: str | None, labels: dict[str, str], **rest: Any) -> Json:
    metadata = {"name": name, "labels": labels} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **rest}


def namespace(name: str, labels: dict[str, str]) -> Json:
    return _object("Namespace", name, None, labels | {"pod-security.kubernetes.io/enforce": "restricted"})


def peer(component: str, settings: Settings) -> Json:
    """The pods of one of Grantry's servers."""
    return {
        "namespaceSelector": {
            "matchLabels": {"kubernetes.io/metadata.name": settings.installation.namespace}
        },
        "podSelector": {"matchLabels": {"app.kubernetes.io/component": component}},
    }


def network_policy(name: str, home: str, labels: dict[str, str], spec: Json) -> Json:
    spec = spec | {"policyTypes": ["Ingress", "Egress"]}
    return _object("NetworkPolicy", name, home, labels, apiVersion="networking.k8s.io/v1", spec=spec)


def policies(name: str, labels: dict[str, str], settings: Settings) -> list[Json]:
    """All traffic is denied, but for every pod's to the gateway and an agent's to the proxy."""

    def policy(component: str, port: int, pods: dict[str, str]) -> Json:
        egress = [{"to": [peer(component, settings)], "ports": [{"protocol": "TCP", "port": port}]}]
        spec = {"podSelector": {"matchLabels": pods}, "egress": egress}
        return network_policy(f"only-{component}", name, labels, spec)

    return [policy("gateway", GATEWAY_PORT, {}), policy("proxy", PROXY_PORT, {names.STAGE: "agent"})]


def demand(plan: RunPlan, stage: Stage, settings: Settings) -> dict[str, Decimal]:
    """The most that one of a run's pods takes from the quota."""
    pod = plan.pods[stage]
    work: dict[str, Decimal | int] = {
        "requests.cpu": Decimal(ceil(1000 * pod.cpus * settings.cpu_request_ratio)) / 1000,
        "limits.cpu": Decimal(ceil(1000 * pod.cpus)) / 1000,
        "requests.memory": pod.memory,
        "limits.memory": pod.memory,
        "limits.ephemeral-storage": 2 * plan.disk,
    }
    gpus = {f"requests.{pod.gpu_resource}": Decimal(pod.gpus)} if pod.gpus else {}
    return {resource: ours + work.get(resource, 0) for resource, ours in OUR_DEMAND.items()} | gpus


def allowance(
    runs: Iterable[tuple[RunPlan, bool]], snapshot: Snapshot, settings: Settings
) -> dict[str, Decimal]:
    """The largest pod of each run that is not over, and every run's volume."""
    shared = (settings.datasets[name] for name in snapshot.environment.datasets if name in settings.datasets)
    total = {f"requests.{gpu.resource}": Decimal(0) for gpu in snapshot.gpu_types.values()}
    total |= {"pods": Decimal(0), _STORAGE: Decimal(sum(size_in_bytes(each.size) for each in shared))}
    for plan, over in runs:
        total[_STORAGE] += plan.disk
        demands = [] if over else [demand(plan, stage, settings) for stage in plan.pods]
        for resource in {resource for each in demands for resource in each}:
            total[resource] = total.get(resource, 0) + max(each.get(resource, Decimal(0)) for each in demands)
    return total


def volume_demand(plan: RunPlan) -> dict[str, Decimal]:
    return {_STORAGE: Decimal(plan.disk)}


def quota(name: str, labels: dict[str, str], hard: dict[str, Decimal]) -> Json:
    spec = {"hard": {resource: f"{amount:f}" for resource, amount in hard.items()}}
    return _object("ResourceQuota", QUOTA, name, labels, spec=spec)


def workspace_claim(
    name: str, labels: dict[str, str], run_id: int, plan: RunPlan, settings: Settings
) -> Json:
    spec: Json = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": str(plan.disk)}}}
    if settings.storage_class_name:
        spec["storageClassName"] = settings.storage_class_name
    return _object("PersistentVolumeClaim", names.claim_name(run_id), name, labels, spec=spec)


def dataset_volume(owner: Json, labels: dict[str, str], name: str, dataset: Dataset) -> tuple[Json, Json]:
    """A read-only volume, owned by one namespace, and its claim: Pod Security allows no inline NFS."""
    home, claim = owner["metadata"]["name"], launch.dataset_claim(name)
    volume = f"{home}-{claim}"
    sources = {
        kind: source | ({} if kind == "hostPath" else {"readOnly": True})
        for kind, source in dataset.to_json().items()
        if kind != "size"
    }
    common = {"accessModes": ["ReadOnlyMany"], "storageClassName": ""}
    supply = {
        "capacity": {"storage": dataset.size},
        "persistentVolumeReclaimPolicy": "Retain",
        "claimRef": {"namespace": home, "name": claim},
    }
    request = {"volumeName": volume, "resources": {"requests": {"storage": dataset.size}}}
    made = _object("PersistentVolume", volume, None, labels, spec=common | supply | sources)
    made["metadata"]["ownerReferences"] = [
        {"apiVersion": "v1", "kind": "Namespace", "name": home, "uid": owner["metadata"]["uid"]}
    ]
    return made, _object("PersistentVolumeClaim", claim, home, labels, spec=common | request)


def secret(
    name: str, home: str, labels: dict[str, str], values: dict[str, str], kind: str = "Opaque"
) -> Json:
    return _object("Secret", name, home, labels, type=kind, stringData=values, immutable=True)
