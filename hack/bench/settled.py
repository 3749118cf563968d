"""A city with 20,000 settled objects: reading it, beside one a tenth of its size; restarting; and idling."""

import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.resource import GROUP
from grantry.api.run import ResearchRun
from grantry.kube.wire import kind_of
from grantry.protocol.doors import HEALTH_PORT
from hack.bench import bare_kopf, meters
from hack.bench.cluster import api, create, lab, wait_for
from hack.bench.history import FIRST, KINDS, LABS, History, one_call
from hack.bench.processes import MEASURED_PLUGIN, peak_megabytes
from hack.bench.report import Table
from hack.cluster import chart
from hack.cluster.kubectl import ENVIRONMENT, kubectl
from hack.shell import HackError, wait_until

OBJECTS, GROWTH, MOST_GROWTH, ROUNDS = 20_000, 10, 11, 3
MOST_TIMES_KOPF, MOST_MEGABYTES = 2, 500
IDLE_SECONDS, MOST_OF_A_CORE = 60, 0.02  # a whole round of the controller's sweeps
_TARGETED = ("status", "ledger", "report")

type Cost = tuple[float, float]  # seconds and megabytes


def _verb(namespace: str, words: list[str]) -> Cost:
    command = [sys.executable, "-c", MEASURED_PLUGIN, *words, "--namespace", namespace]
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        plugin = subprocess.run(
            command, cwd=folder, env=os.environ | ENVIRONMENT, capture_output=True, text=True
        )
        if plugin.returncode:
            raise HackError(f"`kubectl grantry {' '.join(words)}` failed: {plugin.stderr}")
        return time.perf_counter() - began, peak_megabytes(Path(folder, "status"))


def _readings(namespace: str, history: History) -> dict[str, Cost]:
    (pod,) = meters.servers("controller")
    run, grant = history.first(kind_of(ResearchRun)), history.first(kind_of(Grant))
    path = f"/api/v1/namespaces/{chart.NAMESPACE}/pods/{pod['metadata']['name']}:{HEALTH_PORT}/proxy/metrics"

    def scrape() -> Cost:
        began = time.perf_counter()
        b"".join(api().open("GET", path))
        return time.perf_counter() - began, meters.controller().peak_megabytes()

    def typical(read: Callable[[], Cost]) -> Cost:
        times, sizes = zip(*(read() for _ in range(ROUNDS)), strict=True)
        return median(times), max(sizes)

    others = {
        "ledger -o csv": [],
        "measures": [],
        "scores": [],
        "papers": [],
        "papers search": ["baseline"],
        "proposals": [FIRST],
        "why": [f"grant/{grant}"],
        "logs": [run],
        "investigator": ["lab-0/i0-0"],
        "pool": [],
    }
    return {
        **{f"`{verb}`": typical(partial(_verb, namespace, [verb])) for verb in _TARGETED},
        "A metrics scrape": typical(scrape),
        **{f"`{verb}`": _verb(namespace, [*verb.split(), *rest]) for verb, rest in others.items()},
    }


def _bare_watch(namespace: str, count: int) -> float:
    plurals = [kind.plural for kind in KINDS]
    with bare_kopf.operator(
        namespace, GROUP, bare_kopf.WATCH.format(count=count, plurals=plurals, group=GROUP)
    ) as pod:
        process = meters.python_of(pod)
        meters.comes_to_rest(process)

        def times() -> list[str]:
            return re.findall(
                r"^[0-9.]+$", kubectl("logs", "--namespace", namespace, "pod/bare"), re.MULTILINE
            )

        wait_until(times, "kopf to read the objects")
        return float(times()[0]) - process.started_at()


def _restart(table: Table, namespace: str, objects: int) -> None:
    theirs, before = _bare_watch(namespace, objects), meters.api_writes()
    with meters.controller_stopped():
        pass
    controller = meters.controller()
    ours = meters.comes_to_rest(controller) - controller.started_at()
    # Kubernetes itself writes these to replace the pod. The controller makes no Event without a status.
    writes = sum(n for kind, n in (meters.api_writes() - before).items() if kind not in ("pods", "events"))
    began = time.perf_counter()
    create(namespace, lab(LABS))
    wait_for(namespace, f"{Lab.plural}/lab-{LABS}", "Active")
    ours += time.perf_counter() - began
    megabytes = controller.peak_megabytes()
    table.add(
        *("Restart, until ready", f"{theirs:.1f} s, a bare kopf watch", f"{ours:.1f} s"),
        f"{ours / theirs:.1f}x",
        target=f"at most {MOST_TIMES_KOPF}x",
        met=ours <= MOST_TIMES_KOPF * theirs,
    )
    table.add("Restart: API writes", "", str(writes), "", target="none", met=not writes)
    table.add(
        *("Restart: peak memory", "", f"{megabytes:.0f} MB", ""),
        target=f"under {MOST_MEGABYTES} MB",
        met=megabytes < MOST_MEGABYTES,
    )


def _idle(table: Table) -> None:
    servers, before = meters.servers(), meters.api_writes()
    used = meters.cpu_seconds(servers)
    time.sleep(IDLE_SECONDS)
    share = (meters.cpu_seconds(servers) - used) / IDLE_SECONDS
    writes = meters.api_writes() - before
    shown = ", ".join(f"{count} of {resource}" for resource, count in writes.most_common()) or "0"
    table.add("Idle: API writes, but for the Lease", "", shown, "", target="none", met=not writes)
    table.add(
        *("Idle: CPU of all the chart's pods", "", f"{share:.1%} of a core", ""),
        target=f"under {MOST_OF_A_CORE:.0%}",
        met=share < MOST_OF_A_CORE,
    )


def measure(namespace: str) -> Table:
    history = one_call(namespace)
    try:
        history.grow(math.ceil(OBJECTS / GROWTH / history.objects))
        few = _readings(namespace, history)
        history.grow(GROWTH)
        many = _readings(namespace, history)
        columns = ["Work", "Baseline", "Grantry", "Ratio", "Target"]
        table = Table(f"A city with {history.objects:,} settled objects", columns)
        _restart(table, namespace, history.objects)
        _idle(table)
    finally:
        history.erase_copies()
    for name, (small, large) in ((name, (few[name], many[name])) for name in few):
        ratios = [after / before for before, after in zip(small, large, strict=True)]
        table.add(
            name,
            "{:.2f} s, {:.0f} MB at a tenth".format(*small),
            "{:.2f} s, {:.0f} MB".format(*large),
            "{:.1f}x, {:.1f}x".format(*ratios),
            target=f"at most {MOST_GROWTH}x",
            met=max(ratios) <= MOST_GROWTH,
        )
    return table
