"""What an agent may know of its run. Fields are copied in one by one, so nothing withheld comes along."""

from typing import Literal

from grantry.api.fields import Model
from grantry.api.network import Access, narrowest
from grantry.api.proposal import Answer
from grantry.api.settings import ModelSettings
from grantry.api.task import Subtask
from grantry.api.work import Agent
from grantry.money.tariffs import Tariff
from grantry.protocol.library import is_benchmark
from grantry.protocol.plans import RunPlan, Snapshot
from grantry.protocol.search import SearchKind

BRIEF_PATH = "/run/brief"
STARTER_PATH = "/run/starter"
ALLOWANCE_PATH = "/run/allowance"
CONCLUSION_PATH = "/run/conclusion"

DEFAULT_WINDOW = 128_000
DEFAULT_ANSWER_TOKENS = 16_384


class ShownMetric(Model):
    name: str
    goal: str
    baseline: float | None = None
    path: str | None = None
    """Into the grader's JSON; only where the agent has a copy of the grader."""


class ShownSubtask(Model):
    name: str
    primary: bool
    metrics: list[ShownMetric]


class Brief(Model):
    description: str | None = None
    """The task's; unset for open-ended work."""
    hint: str | None = None
    subtasks: list[ShownSubtask] = []
    self_grade: str | None = None
    purpose: str | None = None
    """The brief of the call or the grant."""
    proposal: Answer | None = None
    datasets: list[str] = []
    network: Access = "None"
    searches: list[SearchKind] = []
    library: bool = False
    """Whether it may read the city's papers."""
    gpus: int = 0
    cpus: float
    memory: int
    disk: int
    seed: int
    agent: Agent
    model: str
    provider_model: str | None = None
    """The provider's name for it, which the gateway accepts too."""
    model_budget: int = 0
    tariff: Tariff | None = None
    """Unset if the model has no price, which its first call then says."""
    context_window: int | None = None
    max_output_tokens: int | None = None
    source: Literal["Nothing", "Archive", "Image", "EarlierRun"] = "Nothing"
    """What the workspace starts from."""
    exclude: list[str] = []
    proxy_certificate: str = ""

    @property
    def verifies(self) -> str | None:
        """The paper that its proposal sets out to verify."""
        return self.proposal.verifies if self.proposal else None

    @property
    def window_tokens(self) -> int:
        return self.context_window or DEFAULT_WINDOW

    @property
    def answer_tokens(self) -> int:
        """The most to ask the model for."""
        return min(self.max_output_tokens or DEFAULT_ANSWER_TOKENS, self.window_tokens // 4)


class Allowance(Model):
    """What is left to the agent now."""

    credit: int
    """Micro-dollars for model calls."""
    held: int = 0
    """The part of it that calls under way may still cost."""
    pod_seconds: float | None = None
    """Until the pod's deadline; unset until the controller has seen the pod start."""


def _shown(subtask: Subtask, paths: bool) -> ShownSubtask:
    metrics = [
        ShownMetric(name=each.name, goal=each.goal, baseline=each.baseline, path=each.path if paths else None)
        for each in subtask.metrics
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
        model_budget=plan.model_budget,
        library=not is_benchmark(snapshot),
        provider_model=model.model if model else None,
        context_window=model.context_window if model else None,
        max_output_tokens=model.max_output_tokens if model else None,
        proxy_certificate=certificate,
    )
    if task:
        brief.description = task.description
        brief.hint = task.hint if plan.show_hint else None
        brief.subtasks = [_shown(subtask, bool(task.self_grade)) for subtask in task.subtasks]
        brief.self_grade = task.self_grade
        brief.network = narrowest(brief.network, task.network.access)
    if plan.resume_from is not None:
        brief.source = "EarlierRun"
    elif task and task.files:
        brief.source = "Image" if task.files.path else "Archive"
        brief.exclude = task.files.exclude
    return brief
