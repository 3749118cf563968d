"""A call to 300 investigators and one to 3,000, with a model that takes 5 s over each answer."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from threading import Event

from grantry.api.call import Call
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.proposal import Proposal
from grantry.kube.wire import kind_of
from hack.bench import meters
from hack.bench.cluster import (
    api,
    await_all,
    create,
    found_city,
    in_phase,
    lab,
    new_namespace,
    resource,
    scripted_grant,
    wait_for,
    watch,
)
from hack.bench.report import Table

FEW, MANY = 300, 3000
MOST_TIMES_THE_MODEL, MOST_GROWTH, MOST_LAG = 1.5, 11, 2
MODEL = "rehearsal-thoughtful"
_CHAIN = 2  # a proposal, then its reviews side by side


@dataclass(frozen=True)
class _Outcome:
    seconds: float
    all_shown: float
    cpu_seconds: float
    decided: int  # Proposals in a final phase, of which an investigator has at most one
    lag: float


def _model_alone() -> float:
    path = "/api/v1/namespaces/rehearsal/services/rehearsal:8000/proxy/v1/chat/completions"
    began = time.perf_counter()
    for _ in range(_CHAIN):
        api().request("POST", path, {"model": MODEL, "messages": [{"role": "user", "content": "Well?"}]})
    return time.perf_counter() - began


def _longest_lag(namespace: str, over: Event) -> float:
    """Raises a running grant's budget every second, and waits for its status to follow."""
    kind, longest = kind_of(Grant), 0.0
    changes = (each for each in watch(kind, namespace) if each["metadata"]["name"] == "running")
    for budget in count(3):
        began, change = time.perf_counter(), {"spec": {"budget": budget}}
        edited = api().request("PATCH", kind.path(namespace, "running"), change, "merge-patch+json")
        while next(changes)["status"]["observedGeneration"] < edited["metadata"]["generation"]:
            pass
        longest = max(longest, time.perf_counter() - began)
        if over.wait(1):
            break
    return longest


def _call(namespace: str, investigators: int) -> _Outcome:
    found_city(namespace, models={"investigator": MODEL, "judge": MODEL})
    create(namespace, scripted_grant("running", "sleep", "600"), *map(lab, range(investigators // 10)))
    await_all(kind_of(Lab), namespace, investigators // 10, in_phase("Active"))
    wait_for(namespace, "run/running-0", "Running")
    meters.comes_to_rest(meters.controller())
    call = resource("Call", "all", {"city": "bench", "brief": "Train in fewer steps.", "budget": 10_000})
    servers, over = meters.servers(), Event()
    with ThreadPoolExecutor(1) as thread:
        lag = thread.submit(_longest_lag, namespace, over)
        used, began = meters.cpu_seconds(servers), time.perf_counter()
        try:
            create(namespace, call)
            await_all(kind_of(Call), namespace, 1, in_phase("Awarded", "Completed"))
            seconds = time.perf_counter() - began
            decided = await_all(kind_of(Proposal), namespace, investigators, in_phase(*Proposal.final_phases))
        finally:
            over.set()
        all_shown, used = time.perf_counter() - began, meters.cpu_seconds(servers) - used
    return _Outcome(seconds, all_shown, used, len(decided), lag.result())


def measure(namespace: str) -> Table:
    alone = _model_alone()
    with new_namespace() as first:
        few = _call(first, FEW)
    many = _call(namespace, MANY)
    table = Table("A call, from apply to Awarded", ["Work", "Baseline", "Grantry", "Ratio", "Target"])
    table.add(
        *(f"{FEW} investigators", f"{alone:.1f} s, the model alone", f"{few.seconds:.1f} s"),
        f"{few.seconds / alone:.2f}x",
        target=f"at most {MOST_TIMES_THE_MODEL}x",
        met=few.seconds <= MOST_TIMES_THE_MODEL * alone and few.decided == FEW,
    )
    table.add(
        f"{FEW}: until every Proposal shows its decision",
        "",
        f"{few.all_shown:.1f} s",
        f"{few.all_shown / alone:.2f}x",
    )
    table.add(
        *(f"{MANY:,}: CPU time, in {many.all_shown:.0f} s", f"{few.cpu_seconds:.1f} s for {FEW}"),
        *(f"{many.cpu_seconds:.1f} s", f"{many.cpu_seconds / few.cpu_seconds:.1f}x"),
        target=f"at most {MOST_GROWTH}x",
        met=many.cpu_seconds <= MOST_GROWTH * few.cpu_seconds,
    )
    table.add(
        *(f"{MANY:,}: investigators with a decision", "", f"{many.decided:,}", ""),
        target="all",
        met=many.decided == MANY,
    )
    table.add(
        *(f"{MANY:,}: a running grant's slowest reconcile", f"{few.lag:.2f} s for {FEW}"),
        *(f"{many.lag:.2f} s", ""),
        target=f"within {MOST_LAG} s",
        met=many.lag <= MOST_LAG,
    )
    return table
