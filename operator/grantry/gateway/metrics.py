"""The gateway's metrics. Labels come from the chart or from fixed lists, never from a request."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram

CALLS = Histogram(
    "grantry_gateway_call_seconds",
    "Calls sent to a provider, by how they ended: billed, estimated or free.",
    ["model", "outcome"],
    buckets=(0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600),
)
SPENT = Counter("grantry_gateway_spent_dollars", "What this replica has charged for a model.", ["model"])
REFUSALS = Counter("grantry_gateway_refusals", "Requests that were refused, by error code.", ["code"])
OPEN_HOLDS = Gauge("grantry_gateway_open_holds", "Holds taken here whose settlement is not yet committed.")
WAITING = Gauge("grantry_gateway_waiting_requests", "Requests that wait for money or for a turn.", ["reason"])

# The usual series start at zero, so that rate() sees their first step.
for reason in ("budget_held", "model_busy"):
    WAITING.labels(reason)
    REFUSALS.labels(reason)
for code in ("budget_exhausted", "suspended"):
    REFUSALS.labels(code)

# Looking a series up costs more than counting in it.
calls, spent = cache(CALLS.labels), cache(SPENT.labels)
