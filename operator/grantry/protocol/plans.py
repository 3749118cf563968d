"""What a grant and a run were funded to do, fixed in the ledger so that later edits change nothing."""

from typing import Literal

from pydantic import JsonValue

from grantry.api.fields import Model
from grantry.api.network import CityNetwork
from grantry.api.proposal import Answer
from grantry.api.settings import GpuType, Prices
from grantry.api.task import TaskSpec
from grantry.api.work import Agent, Environment

Stage = Literal["agent", "grader", "inspector"]


class Snapshot(Model):
    """Taken when a grant starts, and shared by its runs. It holds withheld material: no pod sees it whole."""

    task: TaskSpec | None = None
    starter_files: str | None = None
    """The hash of the task's ConfigMap or bundle, as a tar archive in `blobs`."""
    grader_files: str | None = None
    environment: Environment
    """The task's or the open-ended work's, with `image` filled in."""
    brief: str | None = None
    proposal: Answer | None = None
    network: CityNetwork
    prices: Prices
    gpu_types: dict[str, GpuType]
    default_gpu_type: str

    def with_images_of(self, other: "Snapshot") -> "Snapshot":
        mended = self.model_copy(deep=True)
        mended.environment.image = other.environment.image
        if (task := mended.task) and (fresh := other.task):
            task.environment.image, task.grader.image = fresh.environment.image, fresh.grader.image
            for files, source in ((task.files, fresh.files), (task.grader.files, fresh.grader.files)):
                if files and files.path and source and source.path:
                    files.image = source.image
        return mended


class PodPlan(Model):
    """One stage's pod. `cpus` and `memory` are for the task's containers; ours come on top."""

    gpus: int = 0
    gpu_resource: str = ""
    node_selector: dict[str, str] = {}
    tolerations: list[dict[str, JsonValue]] = []
    cpus: float
    memory: int
    """Bytes."""
    seconds: int
    """The time paid for, over all attempts."""
    hourly: int
    """Micro-dollars an hour."""


class RunPlan(Model):
    """Fixed when a run's credit is set aside."""

    seed: int
    agent: Agent
    show_hint: bool
    model: str
    """The researcher's model: a key of the settings' `models`."""
    model_budget: int
    inspector_model: str
    inspector_budget: int
    work_seconds: int
    """The agent's duration. `pods["agent"].seconds` is this plus the setup's timeout, if there is a setup."""
    disk: int
    resume_from: int | None = None
    """The account of the run whose workspace this one starts from."""
    pods: dict[Stage, PodPlan]
