"""What the demos share: the cluster and its model, and following a call to its end."""

import argparse
import json
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import yaml
from rich.console import Console

from grantry.api.city import CityModels
from grantry.cli.output import one_line
from hack.cluster import deploy
from hack.cluster.kubectl import ENVIRONMENT, apply, items, kubectl
from hack.demo import provider, report
from hack.demo.observation import Observation
from hack.layout import ROOT
from hack.shell import HackError, run, say

LABEL = "demo.grantry.dev/made-by-demo"
REHEARSAL = """\
This is a REHEARSAL: a scripted model writes every proposal, review, command and audit, and nobody is billed.
The pods, experiments, grades and accounts are real. `make demo MODEL=gpt-5` uses a real model."""
PATIENCE_WHEN_STALLED = 60
# Longer than the call's response window and horizon together.
TIME_LIMIT = 45 * 60


def apply_in(namespace: str, manifests: str, model: str | None = None) -> None:
    objects = list(yaml.safe_load_all(manifests))
    for each in objects:
        each["metadata"]["namespace"] = namespace
        if model and each["kind"] == "City":
            each["spec"]["models"] = dict.fromkeys(CityModels.model_fields, model)
    apply(yaml.safe_dump_all(objects))


def _new_namespace() -> str:
    """A city's spending outlives it, so each demo has its own."""
    namespace = f"demo-{uuid.uuid4().hex[:6]}"
    metadata = {"name": namespace, "labels": {LABEL: "true"}}
    apply(json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
    say(f"==> Working in the namespace {namespace}")
    return namespace


def follow(namespace: str, call: str) -> Observation:
    """Print the news until the call is complete, or plainly will not be."""
    started = last_unstalled = time.monotonic()
    known: dict[str, str] = {}
    while True:
        objects = items("calls,proposals,grants,researchruns", "--namespace", namespace)
        seen, now = Observation.of(objects, call), time.monotonic()
        for name, state in seen.states():
            if known.get(name) != state:
                known[name] = state
                print(f"{now - started:5.0f} s  {name}: {state}", flush=True)
        if not seen.stalled:
            last_unstalled = now
        hopeless = now - last_unstalled > PATIENCE_WHEN_STALLED or now - started > TIME_LIMIT
        if hopeless or seen.call.status.phase == "Completed":
            return seen
        time.sleep(1)


def print_outcome(seen: Observation) -> None:
    console = Console()
    console.width = console.width if console.is_terminal else 120
    console.print("", *(table for table in report.tables(seen) if table.rows))


def plugin(namespace: str, *arguments: str) -> str:
    return run(sys.executable, "-m", "grantry.cli", "--namespace", namespace, *arguments, env=ENVIRONMENT)


def show(namespace: str, *arguments: str) -> None:
    say(f"==> kubectl grantry {' '.join(arguments)}")
    print(plugin(namespace, *arguments), flush=True)


def check(seen: Observation) -> None:
    unfinished = [] if seen.call.status.phase == "Completed" else seen.stalled or [seen.call]
    if trouble := [*unfinished, *(run for run in seen.runs if run.status.phase == "Failed")]:
        lines = (f"\n  {type(each).__name__} {each.name}: {one_line(each.message)}" for each in trouble)
        raise HackError(f"The call did not end well.{''.join(lines)}")


@contextmanager
def staged(program: str, description: str | None, city: Path) -> Iterator[tuple[str, str | None]]:
    """Reads the command line and brings the cluster up. Gives a new namespace, and any paid model's name."""
    parser = argparse.ArgumentParser(prog=program, description=description)
    parser.add_argument(
        "--model", help="a real model, paid for with OPENAI_API_KEY, at OPENAI_BASE_URL if set"
    )
    model = parser.parse_args().model
    paid = provider.Provider.from_environment(model, os.environ) if model else None
    os.environ.pop("OPENAI_API_KEY", None)  # no program started from here needs it
    notice = f"This uses {model} and real money, up to the pool in {city.relative_to(ROOT)}."
    print(f"{notice if paid else REHEARSAL}\n", flush=True)
    deploy.up()
    # An earlier demo may have been killed half way.
    kubectl("delete", "namespaces", "--selector", LABEL, "--wait=false")
    provider.forget_key()
    with paid.connected() if paid else nullcontext():
        namespace = _new_namespace()
        yield namespace, provider.NAME if paid else None
    print("The key has been removed from the cluster." if paid else REHEARSAL)
    print("\nThe cluster stays up until `make down`. Look around with:")
    print(f"  KUBECONFIG=.cluster/kubeconfig .cluster/bin/kubectl get grantry -n {namespace}", flush=True)
