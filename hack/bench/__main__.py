"""Measures speed and prints Markdown tables. Exits with 1 if a target is missed."""

import argparse
import os
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from hack.bench import (
    calls,
    egress,
    endpoints,
    gateway,
    grants,
    labs,
    library,
    litellm,
    plugin,
    recording,
    settled,
    start,
    streams,
    verbs,
    waiting,
)
from hack.bench.cluster import new_namespace
from hack.bench.isolation import enter_private_network
from hack.bench.report import Table
from hack.cluster import deploy
from hack.loopback.postgres import Postgres, running_postgres
from hack.shell import plain_errors, step

# Each gets a PostgreSQL server and a scratch folder, in a network of its own.
SECTIONS: dict[str, Callable[[Postgres, Path], Coroutine[None, None, Table]]] = {
    "gateway": gateway.measure,
    "streams": streams.measure,
    "endpoints": endpoints.measure,
    "egress": egress.measure,
    "library": library.measure,
    "recording": recording.measure,
    "verbs": verbs.measure,
}
# Each gets a new namespace of the local cluster. They come last, because even an idle cluster takes CPU.
CLUSTER_SECTIONS: dict[str, Callable[[str], Table]] = {
    "start": start.measure,
    "plugin": plugin.measure,
    "waiting": waiting.measure,
    "calls": calls.measure,
    "labs": labs.measure,
    "grants": grants.measure,
    "history": settled.measure,
}


def _measure_alone(name: str) -> Table:
    enter_private_network()
    with running_postgres() as postgres, TemporaryDirectory() as folder:
        return uvloop.run(SECTIONS[name](postgres, Path(folder)))


def _measure(name: str) -> bool:
    with step(f"Measuring {name}"):
        if name in SECTIONS:
            with ProcessPoolExecutor(1) as child:
                table = child.submit(_measure_alone, name).result()
        else:
            with new_namespace() as namespace:
                table = CLUSTER_SECTIONS[name](namespace)
    print(table.markdown(), flush=True)
    return table.met


def main() -> None:
    every = [*SECTIONS, *CLUSTER_SECTIONS]
    parser = argparse.ArgumentParser(prog="python -m hack.bench", description=__doc__)
    parser.add_argument("sections", nargs="*", choices=every, help="default: all")
    parser.add_argument("--as-deployed", action="store_true", help="use the running cluster as it is")
    options = parser.parse_args()
    names = options.sections or every
    if "gateway" in names:
        litellm.install()
    print(f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f} at the start\n")
    met = [_measure(name) for name in names if name in SECTIONS]
    if on_cluster := [name for name in names if name in CLUSTER_SECTIONS]:
        with nullcontext() if options.as_deployed else deploy.running():
            met += map(_measure, on_cluster)
    sys.exit(not all(met))


if __name__ == "__main__":
    with plain_errors():
        main()
