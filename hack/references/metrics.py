"""docs/metrics.md, from the metrics that the programs declare."""

from collections.abc import Iterator
from types import ModuleType

from prometheus_client.metrics import MetricWrapperBase

from grantry.controller import queue
from grantry.controller.metrics.families import FAMILIES
from grantry.egress import guard
from grantry.gateway import metrics as gateway
from grantry.gateway import tracing

type Row = tuple[str, str, tuple[str, ...], str]


def _declared(module: ModuleType) -> Iterator[Row]:
    for value in vars(module).values():
        if isinstance(value, MetricWrapperBase):
            (metric,) = value.describe()
            suffix = "_total" if metric.type == "counter" else ""
            yield metric.name + suffix, metric.type, tuple(value._labelnames), metric.documentation


def catalogue() -> dict[str, list[Row]]:
    """Each metric's name, type, labels and meaning, by section."""
    return {
        "Cities, from the controller": [
            (each.name, each.type, each.labels, each.meaning) for each in FAMILIES
        ],
        "Controller": list(_declared(queue)),
        "Gateway": [*_declared(gateway), *_declared(tracing)],
        "Egress proxy": list(_declared(guard)),
    }


def lines() -> Iterator[str]:
    yield "# Metrics\n"
    yield "Each server has `/metrics` on port 9090, with the usual `process_` and `python_` metrics too."
    yield "[Monitoring](monitoring.md) says how to scrape them, and how long a series lasts."
    for section, rows in catalogue().items():
        yield f"\n## {section}\n\n| Metric | Type | Labels | Meaning |\n|---|---|---|---|"
        for name, kind, labels, meaning in rows:
            yield f"| `{name}` | {kind} | {', '.join(labels)} | {meaning} |"
