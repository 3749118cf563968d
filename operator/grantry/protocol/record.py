"""A run's record: what the agent did, as its recorder saw it. Entries count from 1, with no gaps."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from grantry.api.fields import Model

RECORD_PATH = "/run/record"
INHERIT_PATH = "/run/record/inherit"  # with `resumeFrom`, a record begins as a copy of the earlier run's

MAX_OUTPUT_BYTES = 256 * 2**10  # of one command: its first quarter and its end
MAX_LISTED_FILES = 10_000  # in one entry
MAX_ENTRY_BYTES = 8 * 2**20
MAX_RECORD_BYTES = 2**30

Stage = Literal["literature", "implementation", "experiments", "analysis", "writing"]
# These entries' `output` was printed by their `command`. That of all others is a file's text, or ours.
PROGRAM_TOOLS = ("shell", "python", "job", "status", "grade", "agent")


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


class Activity(Model):
    """A background job that is still running."""

    log_age: float
    """Seconds since it last printed anything, or since it began."""
    cpu_cores: float | None = None
    """How many cores its processes kept busy, over the last sample."""
    gpu_utilization: float | None = None
    """Percent, of the sandbox's busiest GPU."""


class Personal(Model):
    """Belongs to the context of one researcher of the built-in agent."""

    member: str | None = None
    """Unset for the lead, and for an agent that works alone."""


class Started(Changes):
    """An attempt began. Its changes are those that the attempt before had no time to record."""

    type: Literal["started"] = "started"


class ToolCall(Model):
    id: str
    name: str
    arguments: str
    """As the model wrote them, so not always JSON."""


class Turn(Personal):
    """What the built-in agent's model said."""

    type: Literal["turn"] = "turn"
    text: str = ""
    calls: list[ToolCall] = []
    prompt_tokens: int | None = None
    """As the provider counted them."""
    retry_seconds: float = 0
    """Time lost to the provider's faults and rate limits since the turn before, whoever's that was."""


class Command(Changes, Personal):
    """One use of a tool. A paper's evidence points at these.

    shell, python, agent   `command` is the script, or the command line of a third-party agent
    read, write, replace   `command` is the path; `input` is the text put in the file
    patch                  `input` is the patch
    grep                   `command` is the pattern and the path
    search, library        `command` is the query, or the name of the paper that was read or fetched
    start                  a background job began: this entry's number is the job's
    status                 a running job's `command`, its `activity`, and the end of its `output` so far
    job                    a job ended: its `command`, `output` and `exit_code`. It answers no call
    recall                 `command` is the number of an earlier entry, whose text was shown again
    wait, cancel, delegate `output` is what the model was told
    grade                  the task's copy of its grader ran: `output` ends with the sub-tasks' metrics
    """

    type: Literal["command"] = "command"
    tool: Literal[
        "shell", "python", "agent", "read", "write", "replace", "patch", "grep", "search", "library",
        "start", "status", "job", "wait", "cancel", "delegate", "grade", "recall",
    ]  # fmt: skip
    call_id: str | None = None
    command: str
    input: str = ""
    output: str = ""
    """Standard output and error, interleaved."""
    exit_code: int | None = None
    """128 + N after signal N. Unset if the sandbox went down first."""
    interruption: Literal["Timeout", "SandboxRestart", "PodStopped", "Cancelled"] | None = None
    seconds: float = 0
    gpus: list[GpuUse] = []
    job: int | None = None
    """For status and job: the number of the `start` entry."""
    activity: Activity | None = None


class Note(Personal):
    """What the loop told the model: why a call was not run or, with no `call_id`, a reminder or a stall."""

    type: Literal["note"] = "note"
    call_id: str | None = None
    text: str


class Handoff(Personal):
    """The context was full. From here on the model sees its own notes in place of all that came before."""

    type: Literal["handoff"] = "handoff"
    notes: str
    retry_seconds: float = 0


class Assigned(Personal):
    """The lead gave `member` a piece of work."""

    type: Literal["assigned"] = "assigned"
    stage: Stage
    instructions: str


class Reported(Personal):
    """`member` ended its piece of work, and the lead was told this."""

    type: Literal["reported"] = "reported"
    call_id: str | None = None
    text: str
    finished: bool = True
    """False if it was stopped: `text` is then ours, and says why."""


class Stopped(Changes):
    """An attempt ended and the sandbox's processes were killed. Its changes are those of background jobs."""

    type: Literal["stopped"] = "stopped"


Event = Annotated[
    Started | Turn | Command | Note | Handoff | Assigned | Reported | Stopped, Field(discriminator="type")
]


class Entry(Model):
    number: int = Field(ge=1, lt=2**31)
    event: Event
    at: datetime | None = None
    """When the gateway stored it: for a command, just after its end."""

    @property
    def member(self) -> str | None:
        return self.event.member if isinstance(self.event, Personal) else None


class RecordPage(Model):
    """The next entries after `?after=NUMBER`, at most `&limit=N`; empty at the end."""

    entries: list[Entry]
