from typing import Literal

from pydantic import Field

from grantry.api.fields import Model, Name, Text
from grantry.api.resource import MESSAGE, PHASE, REASON, Column, Freeze, Printed, Resource, Status
from grantry.api.work import Limits

Verdict = Literal["PASS", "NEEDS_REVIEW", "SUSPICIOUS"]
PaperOutcome = Literal["Positive", "Negative", "Inconclusive"]
PaperStanding = Literal["Unverified", "Confirmed", "Refuted", "Disputed"]
Verification = Literal["Confirmed", "Refuted", "Inconclusive"]
Contribution = Literal["Improvement", "NegativeResult", "FailedPrediction", "Verification"]
RunPhase = Literal["Pending", "Running", "Suspended", "Grading", "Inspecting", "Completed", "Failed"]


class Ruling(Model):
    decision: Literal["Accept", "Reject"]
    """Accept clears the result whatever the inspector said; Reject withdraws it."""
    reason: Text
    """Why."""


class RunSpec(Model):
    grant: Name
    """The Grant that pays."""
    seed: int = Field(0, ge=0, le=2**31 - 1)
    """Given to the agent as GRANTRY_SEED."""
    resume_from: Name | None = None
    """A finished run of the same grant, whose workspace this one starts from."""
    limits: Limits | None = None
    """Replaces the limits of the grant's template."""
    suspend: bool = False
    """Stops the run, and keeps its workspace and remaining time."""
    ruling: Ruling | None = None
    """A mayor's decision on the result."""


class RunSpending(Model):
    compute: float = 0
    """Dollars for the agent's pod, setup included."""
    model: float = 0
    """Dollars for the agent's model calls and searches."""
    checks: float = 0
    """Dollars for grading and inspection."""
    total: float = 0
    """All three."""


class MetricResult(Model):
    subtask: str
    """The sub-task."""
    name: str
    """The metric."""
    value: float | None = None
    """What the grader measured; unset if it gave no finite number."""


class Result(Model):
    normalized: float
    """Mean ratio of the primary metrics to the withheld reference; 0 where one is missing."""
    completion: float
    """The fraction of sub-tasks with a valid result."""
    improved: bool
    """Whether the primary metrics beat their baselines, on average."""
    metrics: list[MetricResult] = []
    """The task's own metrics."""


class PaperSummary(Model):
    title: str
    """The paper's title."""
    outcome: PaperOutcome
    """What the author concluded."""
    prediction_held: bool | None = None
    """Whether the proposal's prediction held, in the author's view."""
    verification: Verification | None = None
    """For a check of another lab's paper: whether its finding stood."""
    name: str | None = None
    """Its name in the library: the run's, with a number added if an earlier paper has that."""
    published: bool | None = None
    """Whether other labs can read it. Set once it is cleared."""
    standing: PaperStanding | None = None
    """What other labs' published verifications make of it. Set once it is cleared."""


class RunStatus(Status):
    phase: RunPhase | None = None
    """Where the run stands. Failed means that the platform or the task was at fault."""
    stop_reason: str | None = None
    """Why the agent stopped: Finished, TimeLimit, ModelBudget, AgentError, Horizon, or a failure."""
    attempts: int | None = None
    """How many pods the agent has had."""
    spent: RunSpending | None = None
    """What the run has cost. Compute is added when a pod ends."""
    result: Result | None = None
    """The score, from the grader. Open-ended work has none."""
    paper: PaperSummary | None = None
    """The agent's own report."""
    verdict: Verdict | None = None
    """The inspector's verdict."""
    cleared: bool | None = None
    """Whether the result counts: a PASS or a mayor's Accept, and no Reject."""
    blocked_requests: int | None = None
    """How many of the run's requests the egress proxy refused."""
    printed: Printed | None = None
    """The total as text."""


class ResearchRun(Resource):
    """One agent's work in one sandbox, then its grading and inspection."""

    plural = "researchruns"
    short_names = ("run", "runs")
    final_phases = ("Completed", "Failed")
    columns = (
        Column("Grant", ".spec.grant", wide=True),
        PHASE,
        Column("Score", ".status.printed.score"),
        Column("Verdict", ".status.verdict"),
        Column("Standing", ".status.paper.standing", wide=True),
        Column("Spent", ".status.printed.spent"),
        Column("Stopped", ".status.stopReason"),
        REASON,
        MESSAGE,
    )
    freeze = Freeze(until=(), when="the run is made", editable=("suspend", "ruling"))

    spec: RunSpec = Field(description="Which grant pays, and the mayor's decisions.")
    status: RunStatus = RunStatus()
