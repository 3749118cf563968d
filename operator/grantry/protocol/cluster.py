"""What `doctor` is told of the cluster: no node's name, no address, and nothing of another namespace."""

from typing import Literal

from grantry.api.fields import Model
from grantry.api.settings import Prices, Tenant
from grantry.api.work import Limits

CLUSTER_PATH = "/cluster"

Firewall = Literal["Enforced", "NotEnforced", "GatewayDown"]


def probe_limits(gpu_type: str | None) -> Limits:
    gpus = 1 if gpu_type else 0
    return Limits(
        duration="3m", model_budget=0.05, cpus=0.5, memory="512Mi", disk="1Gi", gpus=gpus, gpu_type=gpu_type
    )


class ModelFacts(Model):
    model: str
    input: float | None = None
    """Dollars per million tokens; unset for a model with no price."""
    output: float | None = None


class GpuFacts(Model):
    price_per_hour: float
    total: int
    """On nodes that are ready, and fit the type's selector and tolerations."""
    most_on_a_node: int
    probe_cost: int


class StorageFacts(Model):
    name: str | None = None
    """The class that runs' volumes ask for, or the cluster's default."""
    exists: bool
    waits_for_pod: bool


class ClusterFacts(Model):
    firewall: Firewall
    missing_policies: list[str]
    runtime_class: str
    runtime_class_exists: bool
    usual_run: str
    nodes_for_usual_run: int
    storage: StorageFacts
    gpu_types: dict[str, GpuFacts]
    default_model: str
    models: dict[str, ModelFacts]
    prices: Prices
    datasets: list[str]
    tenant: Tenant
    probe_cost: int
    """Micro-dollars that a run with `probe_limits` sets aside."""
