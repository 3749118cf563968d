"""`make demo`, with and without a provider, and the dashboards that watch it. Both redeploy the chart."""

import asyncio
import csv
import json
import math
import re
import sys
from collections import Counter
from string import Template

import pytest

from grantry.money.amounts import micros
from hack.cluster.chart import CHART
from hack.demo.provider import NAME
from hack.shell import run
from tests.support.plugin import grantry
from tests.support.prometheus import scraping
from tests.support.rehearsal import rehearsal

__all__ = ["rehearsal"]
pytestmark = pytest.mark.disruptive
KEY = "sk-made-up-for-this-test"


async def demo(provider, *arguments):
    """Return what the demo printed, and the provider's tally by model."""
    environment = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": str(provider.base_url).rstrip("/")}
    output = await asyncio.to_thread(run, sys.executable, "-m", "hack.demo", *arguments, env=environment)
    assert output.count(" PASS") >= 2
    assert "The ledger balances" in output
    assert KEY not in output
    return output, await provider.get(str(provider.base_url.join("/tally")), cast_to=object)


def panels(namespace):
    """The shipped dashboards' queries by panel, with their variables filled in as Grafana would."""
    variables = {"namespace": namespace, "city": ".*", "__rate_interval": "30s", "__range": "1h"}
    return {
        f"{file.stem}/{panel['title']}": [
            Template(each["expr"]).substitute(variables) for each in panel["targets"]
        ]
        for file in (CHART / "files/dashboards").iterdir()
        for panel in json.loads(file.read_text())["panels"]
        if panel["type"] != "row"
    }


def check_dashboards(prometheus, kube):
    queries = panels(kube.namespace)

    def shown(title, label=None):
        found = prometheus.now(queries[f"budgets/{title}"][0])
        amounts = {labels.get(label): micros(value) for labels, value in found if value}
        return amounts if label else amounts.get(None, 0)

    ledger = json.loads(grantry(kube, "ledger", "--output=json"))
    balance = {name: micros(ledger[name.lower()]) for name in ("Pool", "Available", "Reserved", "Spent")}
    kube.eventually(
        lambda: {name: shown(name) for name in balance} == balance, f"the panels to show {balance}", 30
    )
    journal = list(csv.DictReader(grantry(kube, "ledger", "--output=csv").splitlines()))
    for label in ("lab", "call", "grant"):
        spent = Counter()
        for entry in journal:
            if entry[label] and entry["kind"] != "limit":
                spent[entry[label]] += micros(float(entry["dollars"]))
        assert shown(f"Spent by {label}", label) == spent != {}
    assert sum(shown("Spent by purpose", "purpose").values()) == balance["Spent"]
    assert shown("Spent by model", "model") == {"default": micros(ledger["charges"]["model"])}

    del queries["research/GPU utilisation"]  # the local GPUs have no driver
    empty = [
        title
        for title, expressions in queries.items()
        if not all(any(map(math.isfinite, prometheus.since_start(each))) for each in expressions)
    ]
    assert empty == []
    assert prometheus.now("up == 0") == prometheus.now(f'ALERTS{{namespace="{kube.namespace}"}}') == []


async def test_the_demo_spends_no_key_that_happens_to_be_set_and_fills_the_dashboards(cluster, rehearsal):
    with scraping(cluster) as prometheus:
        output, tally = await demo(rehearsal)
        assert "REHEARSAL" in output
        assert tally == {}
        check_dashboards(prometheus, cluster.within(re.search(r"namespace (demo-\w+)", output)[1]))


async def test_a_named_model_is_used_and_then_forgotten(cluster, rehearsal):
    output, tally = await demo(rehearsal, "--model", "gpt-5")
    assert "REHEARSAL" not in output
    assert list(tally) == ["gpt-5"]
    assert cluster.system.get("secret", NAME) is None
    assert NAME not in cluster.system.kubectl("get", "configmaps,deployments", "--output=yaml")
