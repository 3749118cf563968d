"""Looks at the cluster for `doctor`, with rights that a mayor lacks."""

import asyncio

from aiohttp import web

from grantry.api.city import CityModels
from grantry.api.fields import size_in_bytes
from grantry.api.grant import RunTemplate
from grantry.api.network import CityNetwork
from grantry.api.settings import ModelSettings, Settings, Tenant
from grantry.api.work import Environment
from grantry.clerk.access import KUBE, SETTINGS, namespace
from grantry.clerk.answers import answer
from grantry.clerk.nodes import Node, schedulable_nodes
from grantry.kube.client import Kube
from grantry.kube.wire import Kind
from grantry.money.amounts import dollars
from grantry.money.prices import plan_run, run_cost
from grantry.money.tariffs import UnpricedModelError, tariff_for
from grantry.protocol.cluster import (
    CLUSTER_PATH,
    ClusterFacts,
    Firewall,
    GpuFacts,
    ModelFacts,
    StorageFacts,
    probe_limits,
)
from grantry.protocol.doors import CANARY_PORT, GATEWAY_PORT
from grantry.protocol.json import Json
from grantry.protocol.plans import Snapshot

routes = web.RouteTableDef()

POLICIES = ("credit", "city-homes", "uploads", "workloads", "namespaces", "datasets")
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_CONNECT_SECONDS = 1.0
_STORAGE_CLASSES = Kind("storage.k8s.io/v1", "storageclasses")
_RUNTIME_CLASSES = Kind("node.k8s.io/v1", "runtimeclasses")
_BINDINGS = Kind("admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings")


async def _all(kube: Kube, kind: Kind) -> list[Json]:
    return [each async for page in kube.pages(kind) for each in page["items"]]


async def _answers(host: str, port: int, seconds: float) -> bool:
    try:
        async with asyncio.timeout(seconds):
            _, writer = await asyncio.open_connection(host, port)
    except OSError:
        return False
    writer.close()
    return True


async def firewall(host: str, closed: int = GATEWAY_PORT, canary: int = CANARY_PORT) -> Firewall:
    """A policy closes the gateway's port to the clerk. Silence counts only between the canary's answers."""
    if not await _answers(host, canary, 5 * _CONNECT_SECONDS):
        return "GatewayDown"
    if await _answers(host, closed, _CONNECT_SECONDS):
        return "NotEnforced"
    return "Enforced" if await _answers(host, canary, _CONNECT_SECONDS) else "GatewayDown"


def _model(model: ModelSettings) -> ModelFacts:
    try:
        rates = tariff_for(model).tiers[0][1]
    except UnpricedModelError:
        return ModelFacts(model=model.model)
    return ModelFacts(model=model.model, input=dollars(rates.input), output=dollars(rates.output))


def _probe_cost(settings: Settings, gpu_type: str | None = None) -> int:
    snapshot = Snapshot(
        environment=Environment(),
        network=CityNetwork(),
        prices=settings.prices,
        gpu_types=settings.gpu_types,
        default_gpu_type=settings.default_gpu_type,
    )
    return run_cost(plan_run(RunTemplate(limits=probe_limits(gpu_type)), snapshot, CityModels(), settings))


def _gpus(settings: Settings, name: str, nodes: list[Node]) -> GpuFacts:
    gpu = settings.gpu_types[name]
    counts = [int(node.allocatable(gpu.resource)) for node in nodes if node.admits(gpu)]
    return GpuFacts(
        price_per_hour=gpu.price_per_hour,
        total=sum(counts),
        most_on_a_node=max(counts, default=0),
        probe_cost=_probe_cost(settings, name),
    )


def _storage(wanted: str, classes: list[Json]) -> StorageFacts:
    defaults = [
        each for each in classes if each["metadata"].get("annotations", {}).get(_DEFAULT_CLASS) == "true"
    ]
    fitting = [each for each in classes if each["metadata"]["name"] == wanted] if wanted else defaults
    if not fitting:
        return StorageFacts(name=wanted or None, exists=False, waits_for_pod=False)
    chosen = max(fitting, key=lambda each: each["metadata"]["creationTimestamp"])
    waits = chosen.get("volumeBindingMode") == "WaitForFirstConsumer"
    return StorageFacts(name=chosen["metadata"]["name"], exists=True, waits_for_pod=waits)


@routes.get(CLUSTER_PATH)
async def facts(request: web.Request) -> web.Response:
    settings, kube = request.app[SETTINGS], request.app[KUBE]
    installed, usual = settings.installation, settings.run_defaults
    kinds = _STORAGE_CLASSES, _RUNTIME_CLASSES, _BINDINGS
    nodes = await schedulable_nodes(kube)
    classes, runtimes, bindings = await asyncio.gather(*(_all(kube, kind) for kind in kinds))
    denying = {each["spec"]["policyName"] for each in bindings if "Deny" in each["spec"]["validationActions"]}
    roomy = [
        node
        for node in nodes
        if node.admits()
        and node.allocatable("cpu") >= usual.cpus * settings.cpu_request_ratio
        and node.allocatable("memory") >= size_in_bytes(usual.memory)
    ]
    return answer(
        ClusterFacts(
            firewall=await firewall(f"{installed.gateway_service}.{installed.namespace}.svc"),
            missing_policies=[
                name for each in POLICIES if (name := f"{installed.release}-{each}") not in denying
            ],
            runtime_class=settings.runtime_class_name,
            runtime_class_exists=any(
                each["metadata"]["name"] == settings.runtime_class_name for each in runtimes
            ),
            usual_run=f"cpus {usual.cpus:g}, memory {usual.memory}",
            nodes_for_usual_run=len(roomy),
            storage=_storage(settings.storage_class_name, classes),
            gpu_types={name: _gpus(settings, name, nodes) for name in settings.gpu_types},
            default_model=settings.default_model,
            models={name: _model(model) for name, model in settings.models.items()},
            prices=settings.prices,
            datasets=list(settings.datasets),
            tenant=settings.tenants.get(namespace(request), Tenant()),
            probe_cost=_probe_cost(settings),
        )
    )
