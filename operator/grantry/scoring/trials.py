"""Runs on tasks, in each task's own metrics.

Normalized scores are left out: beside those metrics they give the withheld references away.
"""

from collections import defaultdict
from collections.abc import Iterable

from grantry.api.fields import Model
from grantry.protocol.report import MAX_POINTS
from grantry.scoring.board import Entrant, MetricRow, Row, Standing, scoreboard

MAX_TRIALS = 12
MAX_EXPERIMENTS = 12


class Attempt(Model):
    run: str
    experiment: str
    value: float
    seconds: int
    cost: float
    cleared: bool


class Summary(Model):
    """An experiment's line of the scoreboard."""

    experiment: str
    resumed: bool
    runs: int
    measured: int
    mean: float | None
    sd: float | None
    cost: float
    seconds: float


class Trial(Model):
    """One primary metric of one task."""

    task: str
    subtask: str
    metric: str
    goal: str
    baseline: float | None
    summaries: list[Summary] = []
    """The best first."""
    all_summaries: int = 0
    attempts: list[Attempt] = []
    """The newest that have a value."""
    all_attempts: int = 0


def _summary(standing: Standing, row: Row, line: MetricRow) -> Summary:
    return Summary(
        experiment=standing.experiment,
        resumed=standing.resumed,
        runs=row.runs,
        measured=line.measured,
        mean=line.mean,
        sd=line.sd,
        cost=row.cost,
        seconds=row.seconds,
    )


def _merit(summary: Summary, goal: str) -> tuple[bool, float]:
    return summary.mean is None, (summary.mean or 0) * (-1 if goal == "Maximize" else 1)


def trials(entrants: Iterable[Entrant]) -> list[Trial]:
    """Those with the most runs first."""
    counted = [each for each in entrants if each.counts]
    counted.sort(key=lambda each: str(each.run.metadata.creation_timestamp))
    found: dict[tuple[str, str, str], Trial] = {}
    attempts, summaries = defaultdict(list), defaultdict(list)
    for each in counted:
        status = each.run.status
        for subtask in (subtask for subtask in each.subtasks if subtask.primary):
            for metric in subtask.metrics:
                named = {"task": each.task, "subtask": subtask.name, "metric": metric.name}
                found[each.task, subtask.name, metric.name] = Trial(
                    **named, goal=metric.goal, baseline=metric.baseline
                )
        for result in each.raw.metrics:
            if result.value is not None:
                attempts[each.task, result.subtask, result.name].append(
                    Attempt(
                        run=each.run.name,
                        experiment=each.experiment,
                        value=result.value,
                        seconds=each.tally.seconds,
                        cost=status.spent.total if status.spent else 0,
                        cleared=bool(status.cleared),
                    )
                )
    for standing in scoreboard(counted).standings:
        for row in standing.tasks:
            for line in row.metrics:
                summary = _summary(standing, row, line)
                summaries[row.task, line.subtask, line.name].append(summary)
    for key, trial in found.items():
        trial.attempts, trial.all_attempts = attempts[key][-MAX_POINTS:], len(attempts[key])
        trial.summaries = sorted(summaries[key], key=lambda each: _merit(each, trial.goal))[:MAX_EXPERIMENTS]
        trial.all_summaries = len(summaries[key])
    return sorted(found.values(), key=lambda trial: (-trial.all_attempts, trial.task))
