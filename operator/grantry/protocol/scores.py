"""What a scoreboard and `task check` need to know beside the resources."""

from grantry.api.fields import Model
from grantry.api.task import Subtask

TALLIES_PATH = "/tallies"  # ?grant=NAME&grant=NAME
GRADING_PATH = "/runs/{run}/grading"

MAX_GRANTS = 25  # in one request, whose URL must hold their names


class Tally(Model):
    """What a run's agent did. What it inherited from a run that it resumed is left out."""

    started: bool = False
    seconds: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    tool_calls: int = 0
    tool_successes: int = 0


class Tallies(Model):
    subtasks: dict[str, list[Subtask]] = {}
    """By grant, as they were when it was funded."""
    runs: dict[str, Tally] = {}
