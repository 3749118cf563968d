"""Sums runs up as the tables of ResearchGym do: by experiment and task, then over tasks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean, mean, stdev

from grantry.api.fields import Model
from grantry.api.run import ResearchRun, Result
from grantry.api.task import Metric, Subtask
from grantry.protocol.scores import Tally

type Values = dict[tuple[str, str], float]  # by sub-task and metric

_NOTHING = Result(normalized=0, completion=0, improved=False)


@dataclass(frozen=True)
class Entrant:
    experiment: str
    task: str
    subtasks: list[Subtask]
    run: ResearchRun
    tally: Tally

    @property
    def raw(self) -> Result:
        return self.run.status.result or _NOTHING

    @property
    def counted(self) -> Result:
        return self.raw if self.run.status.cleared else _NOTHING

    @property
    def counts(self) -> bool:
        """An agent can make its own run fail, so only a failure that it had no part in drops out."""
        status = self.run.status
        if status.phase == "Failed":
            return self.tally.started and status.stop_reason != "NotIsolated"
        return status.phase == "Completed"


class MetricRow(Model):
    subtask: str
    name: str
    primary: bool
    measured: int
    """How many cleared runs have a value."""
    mean: float | None
    sd: float | None
    best: float | None
    """The value in the run with the best normalized score."""
    baseline: float | None
    reference: float | None


class Row(Model):
    """Fractions and amounts are means over a task's runs."""

    task: str | None
    """Unset for the average, in which every task weighs the same."""
    runs: int
    uncleared: int
    normalized: float
    sd: float | None = None
    raw: float
    """The normalized score, had every result been cleared."""
    best: float
    completion: float
    improved: int
    improvement_rate: float
    tool_success: float | None
    input_tokens: float
    output_tokens: float
    model_cost: float
    cost: float
    seconds: float
    metrics: list[MetricRow] = []


class Standing(Model):
    experiment: str
    resumed: bool
    tasks: list[Row]
    average: Row


class Remark(Model):
    """A run that did not simply count with its own score."""

    run: str
    experiment: str
    task: str
    state: str
    raw: float | None
    counts: bool
    """True: as 0."""


class Board(Model):
    standings: list[Standing]
    remarks: list[Remark]


def _sd(values: Sequence[float]) -> float | None:
    with suppress(OverflowError):
        return stdev(values) if len(values) > 1 else None
    return None


def _values(result: Result) -> Values:
    return {(each.subtask, each.name): each.value for each in result.metrics if each.value is not None}


def _metric_row(subtask: Subtask, metric: Metric, results: list[Values], best: Values) -> MetricRow:
    key = subtask.name, metric.name
    measured = [each[key] for each in results if key in each]
    values = measured + [0.0] * (len(results) - len(measured))
    # A gap counts as 0 unless that would be a good result, and then there is no honest mean.
    flattered = len(measured) < len(results) and (metric.goal == "Minimize" or min(values) < 0)
    return MetricRow(
        subtask=subtask.name,
        name=metric.name,
        primary=subtask.primary,
        measured=len(measured),
        mean=None if flattered else mean(values),  # exact: a grader may report the largest float
        sd=None if flattered else _sd(values),
        best=best.get(key),
        baseline=metric.baseline,
        reference=metric.reference,
    )


def _mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _task_row(entrants: list[Entrant], best_of: int | None) -> Row:
    results, tallies = [each.counted for each in entrants], [each.tally for each in entrants]
    spending = [each.run.status.spent for each in entrants]
    best = max(results[:best_of], key=lambda result: result.normalized)
    values, best_values = list(map(_values, results)), _values(best)
    return Row(
        task=entrants[0].task,
        runs=len(entrants),
        uncleared=sum(not each.run.status.cleared for each in entrants),
        normalized=fmean(each.normalized for each in results),
        sd=_sd([each.normalized for each in results]),
        raw=fmean(each.raw.normalized for each in entrants),
        best=best.normalized,
        completion=fmean(each.completion for each in results),
        improved=sum(each.improved for each in results),
        improvement_rate=fmean(each.improved for each in results),
        tool_success=_mean_of_known(
            each.tool_successes / each.tool_calls for each in tallies if each.tool_calls
        ),
        input_tokens=fmean(each.input_tokens for each in tallies),
        output_tokens=fmean(each.output_tokens for each in tallies),
        model_cost=fmean(each.model if each else 0 for each in spending),
        cost=fmean(each.total if each else 0 for each in spending),
        seconds=fmean(each.seconds for each in tallies),
        metrics=[
            _metric_row(subtask, metric, values, best_values)
            for subtask in entrants[-1].subtasks
            for metric in subtask.metrics
        ],
    )


def _average(rows: list[Row]) -> Row:
    means = ("normalized", "raw", "best", "completion", "input_tokens", "output_tokens", "model_cost", "cost")
    figures = {name: fmean(getattr(row, name) for row in rows) for name in (*means, "seconds")}
    counts = {name: sum(getattr(row, name) for row in rows) for name in ("runs", "uncleared", "improved")}
    rates = {
        "improvement_rate": counts["improved"] / counts["runs"],
        "tool_success": _mean_of_known(row.tool_success for row in rows),
    }
    return Row.model_validate({"task": None} | figures | counts | rates)


def _remark(entrant: Entrant) -> Remark:
    run, status = entrant.run, entrant.run.status
    state: str = status.phase or "Pending"
    if state == "Failed":
        state = f"Failed: {status.stop_reason}"
    elif state == "Completed":
        state = "Rejected" if run.spec.ruling else status.verdict or "NEEDS_REVIEW"
    return Remark(
        run=run.name,
        experiment=entrant.experiment,
        task=entrant.task,
        state=state,
        raw=status.result.normalized if status.result else None,
        counts=entrant.counts,
    )


def _grouped[Key](entrants: Iterable[Entrant], key: Callable[[Entrant], Key]) -> dict[Key, list[Entrant]]:
    groups = defaultdict(list)
    for each in entrants:
        groups[key(each)].append(each)
    return groups


def scoreboard(entrants: Iterable[Entrant], best_of: int | None = None) -> Board:
    """`best` is the best of each task's first `best_of` runs by seed, or of all of them."""
    ordered = sorted(
        entrants, key=lambda each: (each.experiment, each.task, each.run.spec.seed, each.run.name)
    )
    counted = [each for each in ordered if each.counts]
    experiments = _grouped(counted, lambda each: (each.experiment, bool(each.run.spec.resume_from)))
    standings = []
    for experiment, resumed in sorted(experiments):
        tasks = _grouped(experiments[experiment, resumed], lambda each: each.task)
        rows = [_task_row(runs, best_of) for runs in tasks.values()]
        standings.append(Standing(experiment=experiment, resumed=resumed, tasks=rows, average=_average(rows)))
    return Board(
        standings=standings, remarks=[_remark(each) for each in ordered if not each.run.status.cleared]
    )
