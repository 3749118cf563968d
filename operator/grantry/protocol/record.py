"""A run's record: what the agent did, as its recorder saw it. Entries count from 1, with no gaps."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from grantry.api.fields import Model

RECORD_PATH = "/run/record"

MAX_OUTPUT_BYTES = 256 * 2**10  # of one command: its first quarter and its end
MAX_LISTED_FILES = 10_000  # in one entry
MAX_ENTRY_BYTES = 8 * 2**20
MAX_RECORD_BYTES = 2**30


class FileChange(Model):
    path: str
    """Relative to the workspace."""
    change: Literal["Added", "Modified", "Deleted"]
    size: int = 0
    sha256: str | None = None
    """Unset for what is deleted, unreadable, too large to hash or not a regular file."""


class Changes(Model):
    """How the workspace differs from the last time that the recorder looked."""

    files: list[FileChange] = Field([], max_length=MAX_LISTED_FILES)
    incomplete: bool = False
    """More changed than is listed, or the workspace holds more files than are watched."""


class GpuUse(Model):
    """One GPU during one command. What the driver does not report is unset."""

    uuid: str
    mean_utilization: float | None = None
    """Percent of the time in which a kernel ran."""
    peak_memory: int | None = None
    """Bytes."""
    energy: float | None = None
    """Joules."""


class Started(Changes):
    """An attempt began. Its changes are those that the attempt before had no time to record."""

    type: Literal["started"] = "started"


class ToolCall(Model):
    id: str
    name: str
    arguments: str
    """As the model wrote them, so not always JSON."""


class Turn(Model):
    """What the built-in agent's model said."""

    type: Literal["turn"] = "turn"
    text: str = ""
    calls: list[ToolCall] = []


class Command(Changes):
    """Something that ran in the sandbox. A paper's evidence points at these."""

    type: Literal["command"] = "command"
    tool: Literal["shell", "read", "write", "replace", "search", "agent"]
    """`agent` is a whole Command, ClaudeCode or Codex agent."""
    call_id: str | None = None
    command: str
    """The command line; for read, write and replace, the path; for search, the query."""
    input: str = ""
    """The text that write or replace put in the file."""
    output: str = ""
    """Standard output and error, interleaved."""
    exit_code: int | None = None
    """128 + N after signal N. Unset if the sandbox went down first."""
    interruption: Literal["Timeout", "SandboxRestart", "PodStopped"] | None = None
    seconds: float = 0
    gpus: list[GpuUse] = []


class Note(Model):
    """What the loop told the model: why a call was not run or, with no `call_id`, a reminder."""

    type: Literal["note"] = "note"
    call_id: str | None = None
    text: str


class Stopped(Changes):
    """The agent ended and the sandbox's processes were killed. Its changes are those of background jobs."""

    type: Literal["stopped"] = "stopped"


Event = Annotated[Started | Turn | Command | Note | Stopped, Field(discriminator="type")]


class Entry(Model):
    number: int = Field(ge=1, lt=2**31)
    event: Event
    at: datetime | None = None
    """When the gateway stored it: for a command, just after its end."""


class RecordPage(Model):
    """The next entries after `?after=NUMBER`; empty at the end."""

    entries: list[Entry]
