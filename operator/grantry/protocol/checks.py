"""What the grader's and the inspector's pods are told. Neither is told a reference or the block list."""

from typing import Annotated

from pydantic import Field

from grantry.api.fields import Model
from grantry.api.run import MetricResult
from grantry.api.task import Grader
from grantry.protocol.brief import Brief
from grantry.protocol.outcomes import Conclusion, Paper
from grantry.protocol.record import Command

ASSIGNMENT_PATH = "/run/assignment"
GRADER_FILES_PATH = "/run/grader-files"
GRADING_PATH = "/run/grading"
CASE_PATH = "/run/case"
TWINS_PATH = "/run/twins"
INSPECTION_PATH = "/run/inspection"

MAX_RESULT_BYTES = 4 * 2**20
MAX_ASKED_HASHES = 1000
LEAST_ARTIFACT_BYTES = 128  # as in the trigger that fills the table `artifacts`
POSTING_SECONDS = 30


def time_to_work(pod_seconds: int) -> int:
    """Work stops this long after the gate began, so that its outcome is posted before the deadline."""
    return pod_seconds - min(POSTING_SECONDS, pod_seconds // 3)


class Assignment(Model):
    grader: Grader | None = None
    """Unset for open-ended work."""
    disk: int
    paper: Paper | None = None


class Refusal(Model):
    url: str
    """As the agent asked for it."""
    reason: str
    blocked: bool
    """Whether a block list names it."""
    count: int


class Case(Model):
    """All that the inspector knows beside the record."""

    brief: Brief
    """The agent's, except that the model and its limits are the inspector's."""
    conclusion: Conclusion | None = None
    metrics: list[MetricResult] = []
    improved: bool = False
    prepared: bool = False
    """Whether the grader's pod ran the agent's code itself."""
    has_starter: bool = False
    """Whether the gateway holds the starter files. Those of an image it does not."""
    grading_problem: str = ""
    grading_log: str = ""
    refusals: list[Refusal] = []
    queries: list[str] = []
    """What the run searched for."""
    invented_citations: list[str] = []
    """What the paper cites, and the library could not have shown to this run."""

    @property
    def paper(self) -> Paper | None:
        return self.conclusion.paper if self.conclusion else None


class Hashes(Model):
    sha256: list[Annotated[str, Field(pattern="^[0-9a-f]{64}$")]] = Field(max_length=MAX_ASKED_HASHES)


class Twin(Model):
    """A file that another run of the namespace had first. The runs that this one resumes do not count."""

    sha256: str
    run: str
    paper: str | None = None
    """That run's name in the library."""
    path: str
    made_by: Command | None = None
    """The tool, time and start of the command after which the file appeared."""


class Twins(Model):
    twins: list[Twin]
