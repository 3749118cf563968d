"""Many grants at once, as real pods, beside namespaces that each run three bare Jobs in turn."""

import time
from concurrent.futures import ThreadPoolExecutor

from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.kube.client import JOBS, NAMESPACES
from grantry.kube.wire import kind_of
from hack.bench.cluster import api, await_all, create, found_city, in_phase, resource, scripted_grant
from hack.bench.report import Table
from hack.cluster.kubectl import items, kubectl
from hack.shell import HackError

GRANTS, STAGES = 30, 3
MOST_TIMES = 2
_PYTHON = ("python3", "-c", "pass")
_LABEL = "bench.example.com/beside"


def _bare_namespace(name: str, beside: str) -> None:
    api().request("POST", NAMESPACES.path(), {"metadata": {"name": name, "labels": {_LABEL: beside}}})
    container = {"name": "main", "image": "localhost/grantry-sandbox:local", "command": _PYTHON}
    job = {"template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    for stage in range(STAGES):
        api().request("POST", JOBS.path(name), resource("Job", f"stage-{stage}", job, "batch/v1"))
        await_all(JOBS, name, stage + 1, lambda found: found["status"].get("succeeded"))


def _bare(namespace: str) -> float:
    began = time.perf_counter()
    try:
        with ThreadPoolExecutor(GRANTS) as threads:
            list(
                threads.map(lambda number: _bare_namespace(f"{namespace}-{number}", namespace), range(GRANTS))
            )
        return time.perf_counter() - began
    finally:
        kubectl("delete", "namespaces", f"--selector={_LABEL}={namespace}")


def _grants(namespace: str) -> float:
    found_city(namespace)
    began = time.perf_counter()
    create(namespace, *(scripted_grant(f"grant-{number}", *_PYTHON) for number in range(GRANTS)))
    await_all(kind_of(Grant), namespace, GRANTS, in_phase("Settled"))
    seconds = time.perf_counter() - began
    runs = items(ResearchRun.plural, "--namespace", namespace)
    if (inspected := sum("verdict" in run["status"] for run in runs)) != GRANTS:
        raise HackError(f"Only {inspected} of {GRANTS} runs went through all their stages.")
    return seconds


def measure(namespace: str) -> Table:
    bare, ours = _bare(namespace), _grants(namespace)
    table = Table("Grants at once", ["Work", "Bare Jobs", "Grantry", "Ratio", "Target"])
    table.add(
        *(f"{GRANTS} grants, from apply to Settled", f"{bare:.1f} s", f"{ours:.1f} s", f"{ours / bare:.1f}x"),
        target=f"at most {MOST_TIMES}x",
        met=ours <= MOST_TIMES * bare,
    )
    return table
