"""From a Grant's creation to its agent's first model call, beside the start of a bare Job with a volume."""

import time
from statistics import median

from hack.bench.cluster import create, found_city, resource, sql, wait_for
from hack.bench.report import Table
from hack.cluster.kubectl import kubectl

ROUNDS = 5
MOST_TIMES = 3


def _bare_job(namespace: str, name: str) -> float:
    """Until its one process reads the clock."""
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    container = {
        "name": "main",
        "image": "localhost/grantry-sandbox:local",
        "command": ["date", "+%s.%N"],
        "volumeMounts": [{"name": "work", "mountPath": "/work"}],
    }
    pod = {
        "restartPolicy": "Never",
        "containers": [container],
        "volumes": [{"name": "work", "persistentVolumeClaim": {"claimName": name}}],
    }
    began = time.time()
    create(
        namespace,
        resource("PersistentVolumeClaim", name, claim, "v1"),
        resource("Job", name, {"template": {"spec": pod}}, "batch/v1"),
    )
    kubectl("wait", "--namespace", namespace, f"job/{name}", "--for=condition=Complete", "--timeout=2m")
    return float(kubectl("logs", "--namespace", namespace, f"job/{name}")) - began


def _grant(namespace: str, name: str) -> float:
    """Until the gateway's first transcript of the built-in agent."""
    limits = {"duration": "5m", "modelBudget": 0.25}
    spec = {"city": "bench", "brief": "Look around.", "budget": 2, "runTemplate": {"limits": limits}}
    began = time.time()
    create(namespace, resource("Grant", name, spec))
    wait_for(namespace, f"grant/{name}", "Settled")
    first_call = sql(
        f"""select extract(epoch from min(at)) from transcripts join accounts purse on purse.id = purse_id
            join accounts run on run.id = purse.parent_id
            where run.namespace = '{namespace}' and run.name = '{name}-0' and purse.name = 'model'"""
    )
    return float(first_call) - began


def measure(namespace: str) -> Table:
    found_city(namespace)
    rounds = [(_bare_job(namespace, f"bare-{n}"), _grant(namespace, f"grant-{n}")) for n in range(ROUNDS)]
    bare, ours = zip(*rounds, strict=True)
    ratio = median(ours) / median(bare)

    def spread(times: tuple[float, ...]) -> str:
        return f"{median(times):.1f} s ({min(times):.1f} to {max(times):.1f})"

    table = Table("Starting a run", ["", "Bare Job", "Grantry", "Ratio", "Target"])
    table.add(
        f"Median of {ROUNDS}",
        spread(bare),
        spread(ours),
        f"{ratio:.1f}x",
        target=f"at most {MOST_TIMES}x",
        met=ratio <= MOST_TIMES,
    )
    return table
