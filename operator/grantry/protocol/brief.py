"""What an agent may know of its run. Fields are copied in one by one, so nothing withheld comes along."""

from typing import Literal

from grantry.api.fields import Model
from grantry.api.proposal import Answer
from grantry.api.settings import ModelSettings
from grantry.api.task import Subtask
from grantry.api.work import Agent
from grantry.protocol.plans import RunPlan, Snapshot
from grantry.protocol.search import SearchKind

BRIEF_PATH = "/run/brief"
STARTER_PATH = "/run/starter"
ALLOWANCE_PATH = "/run/allowance"
CONCLUSION_PATH = "/run/conclusion"


class ShownMetric(Model):
    name: str
    goal: str
    baseline: float | None = None


class ShownSubtask(Model):
    name: str
    primary: bool
    metrics: list[ShownMetric]


class Brief(Model):
    description: str | None = None
    """The task's; unset for open-ended work."""
    hint: str | None = None
    subtasks: list[ShownSubtask] = []
    purpose: str | None = None
    """The brief of the call or the grant."""
    proposal: Answer | None = None
    datasets: list[str] = []
    network: Literal["None", "Listed", "Public"] = "None"
    searches: list[SearchKind] = []
    gpus: int = 0
    cpus: float
    memory: int
    disk: int
    seed: int
    agent: Agent
    model: str
    provider_model: str | None = None
    """The provider's name for it, which the gateway accepts too."""
    context_window: int | None = None
    max_output_tokens: int | None = None
    source: Literal["Nothing", "Archive", "Image", "EarlierRun"] = "Nothing"
    """What the workspace starts from."""
    exclude: list[str] = []
    proxy_certificate: str = ""


class Allowance(Model):
    """What is left to the agent now."""

    credit: int
    """Micro-dollars for model calls."""
    pod_seconds: float | None = None
    """Until the pod's deadline; unset until the controller has seen the pod start."""


def _shown(subtask: Subtask) -> ShownSubtask:
    metrics = [
        ShownMetric(name=each.name, goal=each.goal, baseline=each.baseline) for each in subtask.metrics
    ]
    return ShownSubtask(name=subtask.name, primary=subtask.primary, metrics=metrics)


def brief_for(snapshot: Snapshot, plan: RunPlan, model: ModelSettings | None, certificate: str) -> Brief:
    task, pod = snapshot.task, plan.pods["agent"]
    brief = Brief(
        purpose=snapshot.brief,
        proposal=snapshot.proposal,
        datasets=snapshot.environment.datasets,
        network=snapshot.network.access,
        gpus=pod.gpus,
        cpus=pod.cpus,
        memory=pod.memory,
        disk=plan.disk,
        seed=plan.seed,
        agent=plan.agent,
        model=plan.model,
        provider_model=model.model if model else None,
        context_window=model.context_window if model else None,
        max_output_tokens=model.max_output_tokens if model else None,
        proxy_certificate=certificate,
    )
    if task:
        brief.description = task.description
        brief.hint = task.hint if plan.show_hint else None
        brief.subtasks = [_shown(subtask) for subtask in task.subtasks]
        brief.network = min(
            brief.network, task.network.access or "Public", key=("None", "Listed", "Public").index
        )
    if plan.resume_from is not None:
        brief.source = "EarlierRun"
    elif task and task.files:
        brief.source = "Image" if task.files.path else "Archive"
        brief.exclude = task.files.exclude
    return brief
