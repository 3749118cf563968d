"""Many grants at once, as real pods, beside namespaces that each run three bare Jobs in turn."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.kube.client import CLAIMS, JOBS, NAMESPACES, QUOTAS
from grantry.kube.wire import kind_of
from hack.bench.cluster import api, await_all, create, found_city, in_phase, resource, scripted_grant
from hack.bench.meters import machine_comes_to_rest
from hack.bench.report import Table
from hack.cluster.kubectl import Object, items, kubectl
from hack.shell import HackError

GRANTS, STAGES = 30, 3
MOST_TIMES = 2
_PYTHON = ("python3", "-c", "pass")
_LABEL = "bench.example.com/beside"
_CONTAINER: Object = {"name": "main", "image": "localhost/grantry-sandbox:local", "command": _PYTHON}


def _run_in_turn(namespace: str, pods: list[Object]) -> None:
    for stage, pod in enumerate(pods):
        job = {"template": {"spec": {"restartPolicy": "Never"} | pod}}
        api().request("POST", JOBS.path(namespace), resource("Job", f"stage-{stage}", job, "batch/v1"))
        await_all(JOBS, namespace, stage + 1, lambda found: found["status"].get("succeeded"))


def _bare_jobs(namespace: str) -> None:
    _run_in_turn(namespace, STAGES * [{"containers": [_CONTAINER]}])


def _empty_run(namespace: str) -> None:
    """A run's shape with nothing in it: a quota, a volume, and a gate and a sidecar in the first pod."""
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    api().request("POST", CLAIMS.path(namespace), resource("PersistentVolumeClaim", "run", claim, "v1"))
    api().request(
        "POST", QUOTAS.path(namespace), resource("ResourceQuota", "run", {"hard": {"pods": 2}}, "v1")
    )
    await_all(QUOTAS, namespace, 1, lambda found: found["status"].get("used"))
    main = _CONTAINER | {"volumeMounts": [{"name": "run", "mountPath": "/run/volume"}]}
    sidecar = main | {"name": "sandbox", "restartPolicy": "Always", "command": ["sleep", "infinity"]}
    pod = {
        "containers": [main],
        "volumes": [{"name": "run", "persistentVolumeClaim": {"claimName": "run"}}],
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
    }
    _run_in_turn(namespace, [pod | {"initContainers": [main | {"name": "gate"}, sidecar]}, pod, pod])


def _in_namespaces(beside: str, work: Callable[[str], None]) -> float:
    def one(number: int) -> None:
        metadata = {"name": (name := f"{beside}-{number}"), "labels": {_LABEL: beside}}
        api().request("POST", NAMESPACES.path(), {"metadata": metadata})
        work(name)

    machine_comes_to_rest()
    began = time.perf_counter()
    try:
        with ThreadPoolExecutor(GRANTS) as threads:
            list(threads.map(one, range(GRANTS)))
        return time.perf_counter() - began
    finally:
        kubectl("delete", "namespaces", f"--selector={_LABEL}={beside}")


def _grants(namespace: str) -> float:
    found_city(namespace)
    machine_comes_to_rest()
    began = time.perf_counter()
    create(namespace, *(scripted_grant(f"grant-{number}", *_PYTHON) for number in range(GRANTS)))
    await_all(kind_of(Grant), namespace, GRANTS, in_phase("Settled"))
    seconds = time.perf_counter() - began
    runs = items(ResearchRun.plural, "--namespace", namespace)
    if (inspected := sum("verdict" in run["status"] for run in runs)) != GRANTS:
        raise HackError(f"Only {inspected} of {GRANTS} runs went through all their stages.")
    return seconds


def measure(namespace: str) -> Table:
    bare, empty = _in_namespaces(namespace, _bare_jobs), _in_namespaces(namespace, _empty_run)
    ours = _grants(namespace)
    table = Table("Grants at once", ["Work", "Bare Jobs", "Measured", "Ratio", "Target"])
    table.add(
        *(f"{GRANTS} grants, from apply to Settled", f"{bare:.1f} s", f"{ours:.1f} s", f"{ours / bare:.1f}x"),
        target=f"at most {MOST_TIMES}x",
        met=ours <= MOST_TIMES * bare,
    )
    table.add("Their pods' shape, with no Grantry", f"{bare:.1f} s", f"{empty:.1f} s", f"{empty / bare:.1f}x")
    return table
