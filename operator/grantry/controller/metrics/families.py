"""The metrics about cities, and a sheet on which one scrape adds up their values."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from prometheus_client import Metric
from prometheus_client.registry import Collector

from grantry.money.amounts import dollars


class Family(NamedTuple):
    name: str
    labels: tuple[str, ...]
    meaning: str

    @property
    def type(self) -> str:
        return "counter" if self.name.endswith("_total") else "gauge"


FAMILIES: list[Family] = []


def _family(name: str, labels: str, meaning: str) -> Family:
    FAMILIES.append(family := Family(f"grantry_{name}", tuple(labels.split()), meaning))
    return family


def _of_city(name: str, labels: str, meaning: str) -> Family:
    return _family(name, f"namespace city {labels}", meaning)


# The first five are paid for as they happen. A pod is billed when it ends.
PURPOSES = ("deliberation", "research", "inspection", "errands", "adjustments", "compute", "checks")

POOL = _of_city("city_pool_dollars", "", "The pool, after the namespace's cap.")
AVAILABLE = _of_city("city_available_dollars", "", "The pool, less what is reserved and spent.")
RESERVED = _of_city("city_reserved_dollars", "", "Set aside and not yet spent.")
SPENT = _of_city("city_spent_dollars_total", "purpose", f"Spent on: {', '.join(PURPOSES)}.")
UNBILLED = _of_city("city_unbilled_dollars", "", "What running pods have cost so far. It is still reserved.")
POD_PRICE = _of_city("city_pods_dollars_per_hour", "", "The price of the pods that are running.")
LAB_RESERVED = _of_city("lab_reserved_dollars", "lab", "Set aside for the lab's grants and not yet spent.")
LAB_SPENT = _of_city("lab_spent_dollars_total", "lab", "Spent by the lab's grants.")
CALL_BUDGET = _of_city("call_budget_dollars", "call", "The call's limit.")
CALL_RESERVED = _of_city("call_reserved_dollars", "call", "Set aside for the call and not yet spent.")
CALL_SPENT = _of_city("call_spent_dollars", "call", "Spent by the call, its grants included.")
GRANT_BUDGET = _of_city("grant_budget_dollars", "call lab grant", "The grant's limit.")
GRANT_RESERVED = _of_city("grant_reserved_dollars", "call lab grant", "Set aside and not yet spent.")
GRANT_SPENT = _of_city("grant_spent_dollars", "call lab grant", "Spent by the grant's runs.")
MODEL_SPENT = _of_city("model_spent_dollars_total", "model", "Spent on a model.")
TOKENS = _of_city("model_tokens_total", "model type", "Billed tokens: input, cached (input) and output.")

GPUS = _of_city("gpus", "", "GPUs that running pods hold.")
GPU_SECONDS = _of_city("gpu_seconds_total", "", "GPU time of the pods that have been billed.")
GPU_UTILIZATION = _of_city(
    "grant_gpu_utilization_ratio",
    "grant",
    "The share of the time in which its GPUs ran a kernel, on average.",
)
IDLE_GPUS = _of_city("grant_idle_gpus", "grant", "Its GPUs that last reported under 5% utilisation.")

CALLS = _of_city("calls", "phase", "Calls by phase.")
CALL_STATE = _of_city(
    "call_state", "call state reason", "1 for each unfinished call: Reconciling or Stalled, and the reason."
)
CALL_PODS = _of_city("call_pods", "call", "Pods that are running for the call's grants.")
ANSWERS = _of_city(
    "answers", "outcome", "Answers to the calls: proposed, declined, and of the first, funded."
)
RUNS = _of_city("runs", "phase", "Runs by phase.")
VERDICTS = _of_city("verdicts", "verdict ruling", "Runs by verdict and by ruling: Accept, Reject or None.")
PAPERS = _of_city("papers", "outcome", "Cleared runs' papers by outcome.")
BEST_SCORE = _of_city("task_best_score", "task", "The best normalized score of a cleared run.")
BLOCKED = _of_city("blocked_requests", "", "Requests of the runs that the egress proxy refused.")
OBJECTS = _of_city("objects", "kind state reason", "Unfinished objects, by their condition and its reason.")

LEDGER_UP = _family("ledger_up", "", "1 if this scrape could read PostgreSQL.")
LEDGER_FAULTS = _of_city("ledger_faults", "", "Disagreements that the last audit of the journal found.")
LEDGER_BEHIND = _of_city("ledger_behind", "", "1 while the city is frozen because its ledger is too old.")


class Sheet(Collector):
    """Money is added in micro-dollars, so that the sums are exact."""

    def __init__(self) -> None:
        self._values: dict[Family, dict[tuple[str, ...], float]] = defaultdict(dict)

    def add(self, family: Family, labels: tuple[str, ...], amount: float) -> None:
        values = self._values[family]
        values[labels] = values.get(labels, 0) + amount

    def collect(self) -> Iterator[Metric]:
        for family, values in self._values.items():
            metric = Metric(family.name.removesuffix("_total"), family.meaning, family.type)
            for labels, amount in values.items():
                value = dollars(int(amount)) if "_dollars" in family.name else amount
                metric.add_sample(family.name, dict(zip(family.labels, labels, strict=True)), value)
            yield metric
