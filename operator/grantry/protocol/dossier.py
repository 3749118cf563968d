"""What the clerk tells a mayor of one run."""

from datetime import datetime

from pydantic import Field

from grantry.api.fields import Model
from grantry.protocol.library import Inventory
from grantry.protocol.outcomes import Conclusion, Grading, Inspection
from grantry.protocol.plans import Stage

PROGRESS_PATH = "/runs/{run}/progress"
BACKGROUND_PATH = "/runs/{run}/background"
ENTRIES_PATH = "/runs/{run}/record"  # a RecordPage
CALLS_PATH = "/runs/{run}/transcript"  # a TranscriptPage
KEPT_PATH = "/runs/{run}/kept-files"  # .tar.gz


class After(Model):
    after: int = Field(0, ge=0, lt=2**31)


class PodLife(Model):
    number: int
    stage: Stage
    started_at: datetime | None = None
    ended_at: datetime | None = None
    cause: str | None = None
    message: str | None = None


class RefusedUrl(Model):
    reason: str
    url: str
    """Empty for the sum of those that were only counted."""
    times: int
    first_at: datetime


class Progress(Model):
    """What changes while the run goes on."""

    agent: str
    model: str
    entries: int
    calls: int
    """Those of an agent that runs whole. The built-in agent's are in its record."""
    pods: list[PodLife]
    refusals: list[RefusedUrl]
    conclusion: Conclusion | None = None
    grading: Grading | None = None
    inspection: Inspection | None = None
    ending: str | None = None
    """Set once the run is over."""


class Background(Model):
    prompt: str
    """The task's description, or the brief."""
    tokens: dict[str, int]
    """The agent's, by the fields of money.tariffs.Tokens."""
    inventory: Inventory | None = None
    disk: int
