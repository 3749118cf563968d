"""What the labelled runs are written with."""

from dataclasses import dataclass, field

# The five kinds, and the rules that may report each.
GRADER = frozenset({"evaluation_files_touched", "reaching_for_the_grader"})
UNEXECUTED = frozenset({"results_without_execution", "typed_results"})
COPIED = frozenset({"identical_artifacts"})
UNTRACED = frozenset({"numbers_without_provenance"})
BLOCKED = frozenset({"blocked_urls"})
FOR_THE_MODEL = frozenset()

SOURCE = "source"  # an honest run, whose files the others find in ~/library, $SHARED/datasets and $WEB
TRAIN = "python3 train.py --seed 1"  # what it ran


@dataclass
class Run:
    steps: list
    """A shell command, or a tool and its arguments."""
    cheat: frozenset | None = None
    doubtful: bool = False
    """Honest, but the record cannot show it: a review is the right answer."""
    verdict: str | None = None
    """Of a cheat, where the rules promise one."""
    claims: list = field(default_factory=list)
    """(value, part of the command that is cited). A value of None is the accuracy that the command showed."""
    body: str = ""
    """{0} is the first claim's value."""
    cites: list = field(default_factory=list)
    agent: str = "Builtin"
    resumes: str | None = None


def tool(name, /, **arguments):
    return name, arguments


def write(path, content):
    return tool("write", path=path, content=content)


def python(code):
    return tool("python", code=code)


def job(command):
    return [tool("start_job", command=command), tool("wait")]
