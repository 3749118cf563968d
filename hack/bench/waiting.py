"""The plugin's verbs that wait for the controller, a model or a pod, in a city that has held one call."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from grantry.api.city import City
from grantry.api.run import ResearchRun
from grantry.kube.wire import kind_of
from hack.bench.cluster import api, await_all, create, scripted_grant
from hack.bench.history import FIRST, one_call
from hack.bench.report import Table
from hack.cluster.kubectl import ENVIRONMENT, Object, kubectl
from hack.layout import ROOT
from hack.shell import HackError, run

_PLUGIN = (sys.executable, "-m", "grantry.cli")
_PANEL = {"judges": [{"name": "thrift", "question": "Is it worth its cost?"}]}


@contextmanager
def _printing(namespace: str, *words: str) -> Iterator[Iterator[str]]:
    command = [*_PLUGIN, *words, "--namespace", namespace]
    with subprocess.Popen(command, env=os.environ | ENVIRONMENT, stdout=subprocess.PIPE, text=True) as plugin:
        try:
            yield iter(plugin.stdout or [])
        finally:
            plugin.kill()


def _until(lines: Iterator[str], text: str) -> float:
    began = time.perf_counter()
    if not any(text in line for line in lines):
        raise HackError(f"The plugin ended without printing {text!r}.")
    return time.perf_counter() - began


def _watch_shows_an_edit(namespace: str) -> float:
    with _printing(namespace, "status", "--watch") as lines:
        _until(lines, "bench")
        change = {"spec": {"pool": 987_654}}
        api().request("PATCH", kind_of(City).path(namespace, "bench"), change, "merge-patch+json")
        return _until(lines, "987,654")


def _log_shows_the_end(namespace: str) -> float:
    def completed(found: Object) -> bool:
        return bool(found["metadata"]["name"] == "followed-0" and found.get("status", {}).get("verdict"))

    create(namespace, scripted_grant("followed", "true"))
    kubectl("wait", "--for=create", "researchrun/followed-0", "--namespace", namespace)
    with _printing(namespace, "logs", "--follow", "followed-0") as lines:
        await_all(kind_of(ResearchRun), namespace, 1, completed)
        return _until(lines, "The run is over")


def measure(namespace: str) -> Table:
    table = Table("Verbs that wait", ["Verb", "Waits for", "Time", "Target"])
    history = one_call(namespace)
    with TemporaryDirectory() as folder:

        def seconds(*words: str | Path) -> float:
            began = time.perf_counter()
            run(*_PLUGIN, *words, "--namespace", namespace, env=ENVIRONMENT)
            return time.perf_counter() - began

        (panel := Path(folder, "panel.yaml")).write_text(json.dumps(_PANEL))
        workspace = history.first(kind_of(ResearchRun)), Path(folder, "workspace")
        times = {
            ("status --watch", "an edit of the pool to show"): _watch_shows_an_edit(namespace),
            ("conference hold", "its talks and their readers"): seconds("conference", "hold"),
            ("rescore", "one new judge's scores"): seconds("rescore", FIRST, "--panel", panel),
            ("export --workspace", "a pod that sends the volume"): seconds(
                "export", "--workspace", *workspace
            ),
            ("doctor --probe", "a run's first command"): seconds("doctor", "--probe"),
            ("task check", "a run and its grader"): seconds("task", "check", ROOT / "examples/digits"),
            ("logs --follow", "the end of a run to show"): _log_shows_the_end(namespace),
        }
    if not api().request("GET", kind_of(City).path(namespace, "bench"))["status"]["conferences"]["held"]:
        raise HackError("No paper waited for a conference, so none was held.")
    for (verb, waits_for), taken in times.items():
        table.add(f"`{verb}`", waits_for, f"{taken:.1f} s")
    return table
