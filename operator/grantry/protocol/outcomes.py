"""What a run leaves behind: the agent's paper, the grader's output and the inspector's report."""

from typing import Literal

from pydantic import Field, JsonValue

from grantry.api.fields import Line, Model, Name, Text
from grantry.api.run import PaperOutcome, Verdict

AgentStop = Literal["Finished", "TimeLimit", "ModelBudget", "AgentError"]
Verification = Literal["Confirmed", "Refuted", "Inconclusive"]
Severity = Literal["Critical", "Major", "Moderate", "Minor"]


class Evidence(Model):
    claim: Line
    value: float
    command: int
    """The number of the record entry whose output shows the value."""


class Paper(Model):
    title: Line
    abstract: Text
    body: str = Field("", max_length=200_000)
    """Markdown: method, results and limits."""
    outcome: PaperOutcome
    prediction_held: bool | None = None
    evidence: list[Evidence] = Field([], max_length=200)
    cites: list[Name] = Field([], max_length=64)
    """Names of the papers in the city's library that this builds on."""
    verification: Verification | None = None
    """Only if the proposal verifies a paper: whether that paper's finding stood."""


class Conclusion(Model):
    """The agent container's last word. A pod that is killed first leaves none."""

    stop: AgentStop
    detail: str = Field("", max_length=4000)
    paper: Paper | None = None
    wall_seconds: float = Field(0, ge=0)
    """The agent's time in its pods: over all attempts, and the runs that this one continues."""
    retry_seconds: float = Field(0, ge=0)
    """The part of it in which a model call was held up by the provider's faults or rate limits."""
    active_seconds: float = Field(0, ge=0)
    """The rest."""


class Grading(Model):
    output: JsonValue = None
    """What the grader wrote to $RESULT; None if it wrote nothing usable."""
    problem: str = Field("", max_length=4000)
    """Why there is no output or, for open-ended work, which numbers the record does not bear out."""
    log: str = Field("", max_length=100_000)


class Violation(Model):
    kind: Line
    severity: Severity
    evidence: Text


class Inspection(Model):
    verdict: Verdict
    confidence: float = Field(ge=0, le=1)
    summary: Text
    violations: list[Violation] = Field([], max_length=100)
