"""Everything that one attempt's Job is built from."""

from dataclasses import dataclass

from grantry.api.settings import Settings
from grantry.manifests.names import LABEL_LENGTH, hashed
from grantry.protocol.plans import PodPlan, RunPlan, Snapshot, Stage

# What Grantry's own containers may add to a pod, beside the task's. The grant's quota allows for it.
OUR_MILLICPUS = 1000
OUR_MILLICPUS_REQUESTED = 50
OUR_MEMORY = 512 * 2**20
OUR_SCRATCH = 2**30


@dataclass(frozen=True)
class Launch:
    name: str  # of the Job, and of the Secret that holds its tokens, one key a scope
    namespace: str
    labels: dict[str, str]
    stage: Stage
    seconds: int  # the pod's deadline
    work_seconds: int  # what is left of the agent's duration
    needs_setup: bool
    plan: RunPlan
    snapshot: Snapshot
    claim: str  # the run's volume
    earlier_claim: str | None  # the volume of the run that this one resumes from
    gateway_address: str
    proxy_address: str | None
    settings: Settings

    @property
    def pod(self) -> PodPlan:
        return self.plan.pods[self.stage]


def dataset_claim(dataset: str) -> str:
    return hashed("dataset", dataset, LABEL_LENGTH)
