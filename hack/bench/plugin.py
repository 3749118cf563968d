"""How long the installed plugin takes to answer, beside kubectl's own listing of the same objects."""

import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from hack.bench.cluster import create, resource, wait_for
from hack.bench.report import Table
from hack.cluster.kubectl import ENVIRONMENT, KUBECTL, kubectl
from hack.installs import from_wheel
from hack.shell import run

ROUNDS = 9
INVESTIGATORS, GRANTS = 1000, 200


def measure(namespace: str) -> Table:
    table = Table("The plugin", ["Command", f"Median of {ROUNDS}", "Times kubectl get grantry", "Target"])
    with TemporaryDirectory() as folder:
        env = ENVIRONMENT | {"PATH": f"{from_wheel(Path(folder))}:{os.defpath}", "PYTHONPATH": ""}
        env["PYTHONDONTWRITEBYTECODE"] = ""  # uv leaves the compiling to the first run

        def seconds(*words: str) -> float:
            began = time.perf_counter()
            run(KUBECTL, *words, "--namespace", namespace, env=env)
            return time.perf_counter() - began

        seconds("grantry", "init", folder, "--city=bench", f"--investigators={INVESTIGATORS}")
        kubectl("apply", "--namespace", namespace, f"-f={folder}/city.yaml", f"-f={folder}/labs.yaml")
        wait_for(namespace, "city/bench", "Active")
        waiting = {"city": "bench", "brief": "Wait for credit.", "budget": 1000}
        create(namespace, *(resource("Grant", f"grant-{number}", waiting) for number in range(GRANTS)))
        wait_for(namespace, f"grant/grant-{GRANTS - 1}", "Pending")
        for verb, most in (("--help", 0.3), ("status", 1.5)):
            rounds = [(seconds("get", "grantry"), seconds("grantry", verb)) for _ in range(ROUNDS)]
            theirs, ours = map(median, zip(*rounds, strict=True))
            cells = f"`{verb}`", f"{ours:.2f} s", f"{ours / theirs:.1f}x"
            table.add(*cells, target=f"under {most} s", met=ours < most)
    return table
