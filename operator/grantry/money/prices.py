"""What a run costs. The operator does this arithmetic, never a model."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from grantry.api.city import CityModels
from grantry.api.fields import seconds, size_in_bytes
from grantry.api.grant import RunTemplate
from grantry.api.settings import Settings
from grantry.api.task import GraderLimits
from grantry.api.work import Limits, Machine
from grantry.money.amounts import micros
from grantry.protocol.plans import PodPlan, RunPlan, Snapshot

_SMALL = Machine(cpus=1, memory="1Gi")  # a grader's default, and the inspector's
_GRADER_HANDLING = 120  # seconds to pull images, copy the workspace and post the result
_GIB = 2**30


class UnknownGpuTypeError(Exception):
    pass


def compute_cost(hourly: int, duration: int) -> int:
    return ceil(Fraction(hourly * duration, 3600))


def _pod(machine: Machine, default: Machine, duration: int, snapshot: Snapshot) -> PodPlan:
    cpus, memory = machine.cpus or default.cpus, machine.memory or default.memory
    assert cpus and memory
    size = size_in_bytes(memory)
    hourly = Fraction(str(cpus)) * micros(snapshot.prices.cpu_hour)
    hourly += Fraction(size, _GIB) * micros(snapshot.prices.memory_gib_hour)
    pod = PodPlan(cpus=cpus, memory=size, seconds=duration, hourly=ceil(hourly))
    if machine.gpus:
        name = machine.gpu_type or snapshot.default_gpu_type
        if not (gpu := snapshot.gpu_types.get(name)):
            known = ", ".join(snapshot.gpu_types) or "none"
            raise UnknownGpuTypeError(
                f"The GPU type {name!r} is not in the chart's gpuTypes (it has: {known})."
            )
        pod.gpus, pod.gpu_resource = machine.gpus, gpu.resource
        pod.node_selector, pod.tolerations = gpu.node_selector, gpu.tolerations
        pod.hourly += machine.gpus * micros(gpu.price_per_hour)
    return pod


def plan_run(template: RunTemplate, snapshot: Snapshot, models: CityModels, settings: Settings) -> RunPlan:
    limits, environment = template.limits, snapshot.environment
    grader = snapshot.task.grader.limits if snapshot.task else GraderLimits()
    usual = Machine(cpus=settings.run_defaults.cpus, memory=settings.run_defaults.memory)
    work = seconds(limits.duration)
    setup = seconds(environment.setup_timeout) if environment.setup else 0
    return RunPlan(
        seed=0,
        agent=template.agent,
        show_hint=template.show_hint,
        model=template.agent.model or models.researcher or settings.default_model,
        model_budget=micros(limits.model_budget),
        inspector_model=models.inspector or settings.default_model,
        inspector_budget=micros(settings.inspection.model_budget),
        work_seconds=work,
        disk=size_in_bytes(limits.disk or settings.run_defaults.disk),
        pods={
            "agent": _pod(limits, usual, work + setup, snapshot),
            "grader": _pod(grader, _SMALL, seconds(grader.duration) + _GRADER_HANDLING, snapshot),
            "inspector": _pod(_SMALL, _SMALL, seconds(settings.inspection.duration), snapshot),
        },
    )


def purses(plan: RunPlan) -> dict[str, int]:
    """Each part of a run's cost has its own purse, so that none can eat into another."""
    pods = {stage: compute_cost(pod.hourly, pod.seconds) for stage, pod in plan.pods.items()}
    return {
        "compute": pods["agent"],
        "model": plan.model_budget,
        "checks": pods["grader"] + pods["inspector"],
        "inspection": plan.inspector_budget,
    }


def run_cost(plan: RunPlan) -> int:
    return sum(purses(plan).values())


@dataclass(frozen=True)
class PriceList:
    """What an investigator needs to size a proposal."""

    gpu_hour: int | None
    machine_hour: int
    fixed: int


def price_list(snapshot: Snapshot, settings: Settings) -> PriceList:
    plan = plan_run(
        RunTemplate(limits=Limits(duration="1h", model_budget=0)), snapshot, CityModels(), settings
    )
    gpu = snapshot.gpu_types.get(snapshot.default_gpu_type)
    hourly = plan.pods["agent"].hourly
    return PriceList(micros(gpu.price_per_hour) if gpu else None, hourly, run_cost(plan) - hourly)
