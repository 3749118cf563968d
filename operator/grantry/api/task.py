from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from grantry.api.fields import Command, Duration, Image, Line, Model, Name, keyed_by, matching, rules
from grantry.api.network import TaskNetwork
from grantry.api.resource import MESSAGE, PHASE, REASON, Resource, Status
from grantry.api.work import Environment, Machine

Title = Annotated[str, Field(min_length=1, max_length=128)]
Digest = Annotated[str, *matching({"must be a SHA-256 in lower-case hex": ["^[0-9a-f]{64}$"]}, max_length=64)]


class Files(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            (
                "[has(self.configMap), has(self.bundle), has(self.path)].exists_one(given, given)",
                "give one of configMap, bundle and path",
            ),
            ("has(self.path) || !has(self.image)", "image goes with path"),
            ("self.?path.orValue('/').startsWith('/')", "path must be absolute"),
        )
    )

    config_map: Name | None = None
    """A ConfigMap in this namespace; each key becomes a file."""
    bundle: Digest | None = None
    """A folder that `kubectl grantry task push` uploaded to this namespace."""
    path: Line | None = None
    """A folder in an image."""
    image: Image | None = None
    """The image that holds `path`. Default: the image that the files are used in."""
    exclude: list[Line] = Field([], max_length=256)
    """Globs of files to leave out."""


class GraderLimits(Machine):
    duration: Duration = "10m"
    """The most that `prepare` and `command` may take together."""


class Grader(Model):
    files: Files | None = None
    """The grader and any hidden data. Never in the agent's pod."""
    prepare: Command | None = None
    """Runs first in a copy of the workspace, without the grader's files: the place for the agent's code."""
    command: Command
    """Runs among the grader's files; reads $WORKSPACE and writes JSON to $RESULT."""
    image: Image | None = None
    """Where `command` runs; needs python3. Default: the task's image."""
    limits: GraderLimits = GraderLimits()
    """What the grader's pod may use."""


class Metric(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            ("self.?reference.orValue(1.0) > 0.0", "reference must be above zero, as scores are ratios to it")
        )
    )

    name: Title
    """The metric's name."""
    path: Line
    """A JMESPath into the grader's JSON."""
    baseline: float | None = None
    """The score to beat; shown to agents."""
    reference: float | None = None
    """The best known score; withheld from agents."""
    goal: Literal["Maximize", "Minimize"] = "Maximize"
    """Maximize scores value / reference; Minimize scores reference / value."""


class Subtask(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            (
                "!self.primary || self.metrics.all(m, has(m.baseline) && has(m.reference))",
                "each metric of a primary sub-task needs a baseline and a reference",
            )
        )
    )

    name: Title
    """The sub-task's name."""
    primary: bool = False
    """Primary sub-tasks make the score; all count towards completion."""
    metrics: list[Metric] = Field(min_length=1, max_length=32, json_schema_extra=keyed_by("name"))
    """What is measured."""


class TaskSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            ("self.subtasks.exists(s, s.primary)", "at least one sub-task must be primary"),
            (
                "!has(self.grader.files) || !has(self.grader.files.path) || (has(self.grader.files.image) ? "
                "!has(self.environment.image) || self.grader.files.image != self.environment.image : "
                "has(self.grader.image) && "
                "(!has(self.environment.image) || self.grader.image != self.environment.image))",
                "the grader's files cannot be in the image that the agent works in",
            ),
        )
    )

    description: str = Field(min_length=1, max_length=100_000)
    """The problem, as the agent reads it."""
    environment: Environment = Environment()
    """Where the agent works."""
    files: Files | None = None
    """What the agent starts from."""
    self_grade: str | None = Field(None, min_length=1, max_length=4000)
    """A shell command, shown to the agent, that runs a copy of the grader among the starter files."""
    hint: str | None = Field(None, max_length=20_000)
    """Shown only to runs with `showHint`."""
    grader: Grader
    """How a workspace is scored."""
    subtasks: list[Subtask] = Field(min_length=1, max_length=128, json_schema_extra=keyed_by("name"))
    """What the grader reports."""
    network: TaskNetwork = TaskNetwork()
    """Can only narrow the city's."""


class TaskStatus(Status):
    phase: Literal["Ready"] | None = None
    """Set while everything that the task names exists."""


class ResearchTask(Resource):
    """A research problem with starter files, a grader and a withheld reference score."""

    plural = "researchtasks"
    short_names = ("rtask",)
    columns = (PHASE, REASON, MESSAGE)

    spec: TaskSpec = Field(description="The problem and its grader.")
    status: TaskStatus = TaskStatus()
