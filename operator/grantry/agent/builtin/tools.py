"""The built-in agent's tools. Their docstrings are what the model reads about them."""

from typing import ClassVar

from pydantic import Field

from grantry.api.fields import Model, Name, ShortName, Text
from grantry.protocol.brief import Brief
from grantry.protocol.outcomes import Paper
from grantry.protocol.record import Stage
from grantry.protocol.search import PagedQuery, Query, SearchKind


class Timed(Model):
    timeout: float = Field(1800, gt=0)
    """Seconds after which it is killed."""


class Shell(Timed):
    """Runs a command in a new shell in the workspace, and returns its output and exit code."""

    command: str = Field(min_length=1, max_length=100_000)


class Python(Timed):
    """Runs a script in a new interpreter in the workspace."""

    code: str = Field(min_length=1, max_length=100_000)


class Grade(Timed):
    """Runs the task's copy of its grader on the workspace, and shows the sub-tasks' metrics."""


class Read(Model):
    """Shows lines of a text file, numbered."""

    path: str = Field(min_length=1, max_length=4096)
    start: int = Field(1, ge=1)
    lines: int = Field(200, ge=1, le=2000)


class Grep(Model):
    """Finds the lines that match a Python regular expression, in a file or under a folder."""

    pattern: str = Field(min_length=1, max_length=1000)
    path: str = Field(".", min_length=1, max_length=4096)
    glob: str = Field("*", min_length=1, max_length=200)
    matches: int = Field(50, ge=1, le=1000)


class Write(Model):
    """Creates or overwrites a text file, and the folders above it."""

    path: str = Field(min_length=1, max_length=4096)
    content: str = Field(max_length=500_000)


class Replace(Model):
    """Replaces a passage that occurs exactly once in a text file."""

    path: str = Field(min_length=1, max_length=4096)
    old: str = Field(min_length=1, max_length=500_000)
    new: str = Field(max_length=500_000)


class Patch(Model):
    """Applies a unified diff or a `*** Begin Patch` block: all of it, or nothing."""

    patch: str = Field(min_length=1, max_length=500_000)


class Recall(Model):
    """Shows a command's output or a member's report again, from the record."""

    entry: int = Field(ge=1, lt=2**31)


class StartJob(Model):
    """Starts a shell command in the background. You are told when it ends or stalls."""

    command: str = Field(min_length=1, max_length=100_000)


class JobStatus(Model):
    """Shows a job's latest output, and its exit code or its log's age and its CPU and GPU activity."""

    job: int


class CancelJob(Model):
    """Kills a job."""

    job: int


class Wait(Model):
    """Sleeps, at no cost in tokens, until a job of yours ends or stalls, or a member reports."""

    seconds: float | None = Field(None, gt=0)
    """Wake after this long in any case."""
    all: bool = False
    """Sleep until all have ended, or one stalls."""


class Assignment(Model):
    member: ShortName
    """A name of your choice, in lower case. One that has worked before remembers it."""
    stage: Stage
    instructions: Text


class Delegate(Model):
    """Sets members of your group to work at the same time, in your workspace and on your budget."""

    assignments: list[Assignment] = Field(min_length=1, max_length=100)


class Dismiss(Model):
    """Stops a member and its jobs."""

    member: ShortName


class SearchLiterature(PagedQuery):
    """Searches published papers, and returns ten a page with their abstracts."""

    kind: ClassVar[SearchKind] = "literature"


class SearchWeb(Query):
    """Searches the web, and returns the start of a few pages. Each search costs a little credit."""

    kind: ClassVar[SearchKind] = "web"


class SearchLibrary(Query):
    """Searches the papers of this city's labs."""


class ReadPaper(Model):
    """Shows a paper of the city's library."""

    name: Name


class FetchCode(Model):
    """Unpacks a library paper's code and results under ~/library/NAME."""

    name: Name


class Finish(Paper):
    """Ends the run with your paper. The workspace is judged as it stands."""


class Report(Model):
    """Ends your assignment with a report to the lead."""

    report: str = Field(min_length=1, max_length=8000)
    """What you did and found, briefly. Give each number with the entry whose output shows it."""


type Offer = dict[str, type[Model]]


def offered(brief: Brief, *, lead: bool) -> Offer:
    jobs, group = brief.agent.background_jobs, lead and brief.agent.group_size > 0
    files: Offer = {"read": Read, "grep": Grep, "write": Write, "replace": Replace, "patch": Patch}
    sets: list[tuple[object, Offer]] = [
        (True, {"shell": Shell, "python": Python, **files, "recall": Recall}),
        (jobs, {"start_job": StartJob, "job_status": JobStatus, "cancel_job": CancelJob}),
        (group, {"delegate": Delegate, "dismiss": Dismiss}),
        (jobs or group, {"wait": Wait}),
        ("literature" in brief.searches, {"search_literature": SearchLiterature}),
        ("web" in brief.searches, {"search_web": SearchWeb}),
        (brief.library, {"search_library": SearchLibrary, "read_paper": ReadPaper, "fetch_code": FetchCode}),
        (brief.self_grade, {"grade": Grade}),
        (True, {"finish": Finish if lead else Report}),
    ]
    return {name: tool for wanted, tools in sets if wanted for name, tool in tools.items()}
