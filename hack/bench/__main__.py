"""Measures speed and prints Markdown tables. Exits with 1 if a target is missed."""

import argparse
import os
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from hack.bench import comparison, egress, litellm, streams
from hack.bench.isolation import enter_private_network
from hack.bench.report import Table
from hack.shell import plain_errors, step
from tests.support.postgres import Postgres, running_postgres

# Each gets a PostgreSQL server and a scratch folder.
SECTIONS: dict[str, Callable[[Postgres, Path], Coroutine[None, None, Table]]] = {
    "gateway": comparison.measure,
    "streams": streams.measure,
    "egress": egress.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hack.bench", description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="default: all")
    names = parser.parse_args().sections or list(SECTIONS)
    if "gateway" in names:
        litellm.install()
    enter_private_network()
    print(f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f} at the start\n")
    met = True
    for name in names:
        with step(f"Measuring {name}"), running_postgres() as postgres, TemporaryDirectory() as folder:
            table = uvloop.run(SECTIONS[name](postgres, Path(folder)))
        print(table.markdown(), flush=True)
        met &= table.met
    sys.exit(not met)


if __name__ == "__main__":
    with plain_errors():
        main()
