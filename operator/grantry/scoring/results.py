"""Turns a grader's JSON into a run's score."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from pydantic import JsonValue

from grantry.api.run import MetricResult, Result
from grantry.api.task import Metric, Subtask

_LARGEST = 1e300  # keeps a sum of ratios finite


def measured(metric: Metric, output: JsonValue) -> float | None:
    """The finite number at the metric's path, if there is one."""
    try:
        value = jmespath.search(metric.path, output)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return float(value) if math.isfinite(value) else None
    except (ArithmeticError, RecursionError, TypeError, ValueError):  # JMESPath's errors are ValueErrors
        return None


def _ratio(metric: Metric, value: float | None) -> float:
    """Never below zero, so that a bad result is not worse than one held back."""
    if value is None or metric.reference is None or metric.reference <= 0:
        return 0
    if metric.goal == "Maximize":
        return min(max(0, value / metric.reference), _LARGEST)
    # At zero or below there is no ratio. All that is known is that the reference was reached.
    return min(metric.reference / value, _LARGEST) if value > 0 else 1


def _gain(metric: Metric, value: float | None) -> float:
    """How far the value is past the baseline, as a fraction of it. A gap cannot be made up for."""
    if value is None or metric.baseline is None:
        return -math.inf
    ahead = value - metric.baseline if metric.goal == "Maximize" else metric.baseline - value
    return max(-_LARGEST, min(ahead / abs(metric.baseline or metric.reference or 1), _LARGEST))


def score(subtasks: list[Subtask], output: JsonValue) -> Result:
    found = [(task, [(metric, measured(metric, output)) for metric in task.metrics]) for task in subtasks]
    primary = [pair for task, pairs in found if task.primary for pair in pairs]
    return Result(
        normalized=fmean([_ratio(*pair) for pair in primary] or [0]),
        completion=fmean([all(value is not None for _, value in pairs) for _, pairs in found] or [0]),
        improved=math.fsum(_gain(*pair) for pair in primary) > 0,
        metrics=[
            MetricResult(subtask=task.name, name=metric.name, value=value)
            for task, pairs in found
            for metric, value in pairs
        ],
    )


def _wrong_calls(node: Any) -> Iterator[str]:
    """JMESPath checks a call only when it is reached, which would be after the run is paid for."""
    if not isinstance(node, dict):
        return
    if node["type"] == "function_expression":
        name, given = node["value"], len(node["children"])
        if name not in Functions.FUNCTION_TABLE:
            yield f"there is no function {name}()"
        else:
            wanted = Functions.FUNCTION_TABLE[name]["signature"]
            if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
                yield f"{name}() takes {len(wanted)} argument(s), not {given}"
    for child in node["children"]:
        yield from _wrong_calls(child)


def _fault(path: str) -> str | None:
    try:
        return next(_wrong_calls(jmespath.compile(path).parsed), None)
    except (JMESPathError, RecursionError):
        return 'it is not a JMESPath; put a key that holds "-", "@" or spaces in double quotes'


def bad_paths(subtasks: list[Subtask]) -> list[str]:
    return [
        f"the path {metric.path!r} of metric {metric.name} in sub-task {task.name} cannot be used: {fault}"
        for task in subtasks
        for metric in task.metrics
        if (fault := _fault(metric.path))
    ]
