"""Run one call on the local cluster, and print what came of it."""

import argparse
import json
import os
import time
import uuid
from contextlib import nullcontext

import yaml
from rich.console import Console

from grantry.api.city import CityModels
from hack.cluster import chart, deploy
from hack.cluster.kubectl import apply, items, kubectl
from hack.demo import provider, report
from hack.demo.observation import Observation, explanation
from hack.layout import ROOT
from hack.shell import HackError, plain_errors, say

LABEL = "demo.grantry.dev/made-by-demo"
REHEARSAL = """\
This is a REHEARSAL: a scripted model writes every proposal, review, command and audit, and nobody is billed.
The pods, experiments, grades and accounts are real. `make demo MODEL=gpt-5` uses a real model."""
PATIENCE_WHEN_STALLED = 60
# Longer than the call's response window and horizon together.
TIME_LIMIT = 45 * 60


def open_call(model: str | None) -> str:
    """Apply examples/demo in a new namespace, since a city's spending outlives it. Returns the namespace."""
    namespace = f"demo-{uuid.uuid4().hex[:6]}"
    metadata = {"name": namespace, "labels": {LABEL: "true"}}
    apply(json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
    objects = list(yaml.safe_load_all(kubectl("kustomize", ROOT / "examples/demo")))
    for each in objects:
        each["metadata"]["namespace"] = namespace
        if model and each["kind"] == "City":
            each["spec"]["models"] = dict.fromkeys(CityModels.model_fields, model)
    say(f"==> Applying examples/demo in the namespace {namespace}")
    apply(yaml.safe_dump_all(objects))
    return namespace


def follow(namespace: str) -> Observation:
    """Print the news until the call is complete, or plainly will not be."""
    started = last_unstalled = time.monotonic()
    known: dict[str, str] = {}
    while True:
        seen, now = Observation.of(items("grantry", "--namespace", namespace)), time.monotonic()
        for name, state in seen.states():
            if known.get(name) != state:
                known[name] = state
                print(f"{now - started:5.0f} s  {name}: {state}", flush=True)
        if not seen.stalled:
            last_unstalled = now
        hopeless = now - last_unstalled > PATIENCE_WHEN_STALLED or now - started > TIME_LIMIT
        if hopeless or seen.call.status.phase == "Completed":
            return seen
        time.sleep(2)


def print_outcome(seen: Observation) -> None:
    console = Console()
    console.width = console.width if console.is_terminal else 120
    console.print("", *report.tables(seen))
    console.print("Ledger", style="bold")
    controller = ("--namespace", chart.NAMESPACE, f"deployment/{chart.RELEASE}-controller")
    ledger = ("python", "-m", "grantry.controller", "ledger", seen.city.namespace, seen.city.name)
    print(kubectl("exec", *controller, "--", *ledger), flush=True)  # fails unless it balances


def check(seen: Observation) -> None:
    unfinished = [] if seen.call.status.phase == "Completed" else seen.stalled or [seen.call]
    if trouble := [*unfinished, *(run for run in seen.runs if run.status.phase == "Failed")]:
        lines = (f"\n  {type(each).__name__} {each.name}: {explanation(each)}" for each in trouble)
        raise HackError(f"The call did not end well.{''.join(lines)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hack.demo", description=__doc__)
    parser.add_argument(
        "--model", help="a real model, paid for with OPENAI_API_KEY, at OPENAI_BASE_URL if set"
    )
    model = parser.parse_args().model
    paid = provider.Provider.from_environment(model, os.environ) if model else None
    os.environ.pop("OPENAI_API_KEY", None)  # no program started from here needs it
    notice = (
        f"This uses {model} and real money, up to the pool in examples/demo/city.yaml." if paid else REHEARSAL
    )
    print(f"{notice}\n", flush=True)
    deploy.up()
    # An earlier demo may have been killed half way.
    kubectl("delete", "namespaces", "--selector", LABEL, "--wait=false")
    provider.forget_key()
    with paid.connected() if paid else nullcontext():
        namespace = open_call(provider.NAME if paid else None)
        seen = follow(namespace)
        print_outcome(seen)
    print("The key has been removed from the cluster." if paid else REHEARSAL)
    print("\nThe cluster stays up until `make down`. Look around with:")
    print(f"  KUBECONFIG=.cluster/kubeconfig .cluster/bin/kubectl get grantry -n {namespace}", flush=True)
    check(seen)


if __name__ == "__main__":
    with plain_errors():
        main()
