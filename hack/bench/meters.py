"""What the installation uses, read from outside it: the kernel's counts and the API server's."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from grantry.api.resource import GROUP
from hack.bench.processes import Process
from hack.cluster import chart
from hack.cluster.kubectl import Object, items, kubectl
from hack.shell import HackError, wait_until

_WRITES = ("POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION")
# Beside Grantry's own kinds and the Lease, all that the controller may write.
_WRITTEN = (
    "configmaps events jobs namespaces networkpolicies persistentvolumeclaims persistentvolumes pods "
    "resourcequotas secrets"
)


def processes(*pods: Object) -> list[Process]:
    """A node of kind, like the native one, runs its pods on this machine's kernel."""
    uids, found = [pod["metadata"]["uid"] for pod in pods], []
    for file in Path("/proc").glob("[0-9]*/cgroup"):
        with suppress(OSError):
            groups = file.read_text().replace("_", "-")
            if any(uid in groups for uid in uids):
                found.append(Process(int(file.parent.name)))
    return found


def python_of(pod: Object) -> Process:
    """Waits for it to start."""

    def pythons() -> Iterator[Process]:
        for process in processes(pod):
            with suppress(OSError):
                if Path(f"/proc/{process.pid}/comm").read_text().startswith("python"):
                    yield process

    wait_until(lambda: any(pythons()), f"the process of {pod['metadata']['name']}", 60)
    return next(pythons())


def servers(part: str = "") -> list[Object]:
    pods = items("pods", "--namespace", chart.NAMESPACE)
    return [pod for pod in pods if pod["metadata"]["name"].startswith(f"{chart.RELEASE}-{part}")]


def controller() -> Process:
    wait_until(lambda: servers("controller"), "the controller's pod", 60)
    return python_of(servers("controller")[0])


@contextmanager
def controller_stopped() -> Iterator[None]:
    scale = ["scale", "deployment", f"{chart.RELEASE}-controller", "--namespace", chart.NAMESPACE]
    kubectl(*scale, "--replicas=0")
    try:
        wait_until(lambda: not servers("controller"), "the controller to stop", 60)
        yield
    finally:
        kubectl(*scale, "--replicas=1")


def cpu_seconds(pods: list[Object]) -> float:
    total = 0.0
    for process in processes(*pods):
        with suppress(OSError):
            total += process.cpu_seconds()
    if not total:
        raise HackError("The pods' processes cannot be seen from here.")
    return total


def comes_to_rest(process: Process, quiet: float = 2) -> float:
    """When it last used a fifth of a core, once `quiet` seconds have shown that it has finished."""
    busy_at, used = time.time(), process.cpu_seconds()
    while time.time() - busy_at < quiet:
        time.sleep(0.2)
        before, used = used, process.cpu_seconds()
        busy_at = time.time() if used - before > 0.04 else busy_at
    return busy_at


def machine_comes_to_rest(quiet: float = 3) -> None:
    """The kubelet goes on removing pods after their namespace has gone."""

    def is_mostly_idle() -> bool:
        before = _idle_seconds()
        time.sleep(quiet)
        return _idle_seconds() - before > 0.8 * quiet * len(os.sched_getaffinity(0))

    wait_until(is_mostly_idle, "the machine to come to rest")


def _idle_seconds() -> float:
    return float(Path("/proc/uptime").read_text().split()[1])


def api_writes() -> Counter[str]:
    """By anybody, since the API server started."""
    lines = kubectl("get", "--raw=/metrics").splitlines()
    counts = "\n".join(line for line in lines if line.startswith("apiserver_request_total{"))
    writes: Counter[str] = Counter()
    for family in text_string_to_metric_families(counts):
        for _, labels, value, *_ in family.samples:
            ours = labels["group"] == GROUP or labels["resource"] in _WRITTEN.split()
            # For minutes, Kubernetes goes on sending Events to the namespaces that other sections deleted.
            late = (labels["resource"], labels["code"]) == ("events", "404")
            if ours and not late and labels["verb"] in _WRITES and labels["subresource"] != "proxy":
                writes[labels["resource"]] += int(value)
    return writes
