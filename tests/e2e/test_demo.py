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
BALANCE, BREAKDOWNS = ("pool", "available", "reserved", "spent"), ("lab", "call", "grant", "model")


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


def on_the_ledger(kube):
    """What each budget panel should show, by its bars' names, in micro-dollars."""
    balance = json.loads(grantry(kube, "ledger", "--output=json"))
    figures = {name.title(): Counter({"": micros(balance[name])}) for name in BALANCE}
    figures |= {f"Spent by {label}": Counter() for label in BREAKDOWNS}
    for entry in csv.DictReader(grantry(kube, "ledger", "--output=csv").splitlines()):
        entry |= json.loads(entry["detail"] or "{}")
        for label in BREAKDOWNS:
            if entry.get(label) and entry["kind"] != "limit":
                figures[f"Spent by {label}"][entry[label]] += micros(float(entry["dollars"]))
    assert all(figures.values())
    return figures


def check_dashboards(prometheus, kube):
    queries, compared = panels(kube.namespace), {}

    def agree():
        """The city goes on to pay for its investigators' memories, so both sides are read again."""
        for title, figures in on_the_ledger(kube).items():
            label = title.removeprefix("Spent by ")
            found = prometheus.now(queries[f"budgets/{title}"][0])
            compared[title] = figures, Counter({each.get(label, ""): micros(value) for each, value in found})
        return all(ledger == panel for ledger, panel in compared.values())

    kube.eventually(agree, "the budget panels to agree with the ledger", seen=lambda: compared)
    assert prometheus.now(queries["operations/Ledger faults"][0]) == [({}, 0)]

    del queries["research/GPU utilisation"]  # the local GPUs have no driver
    empty = [
        title
        for title, expressions in queries.items()
        if not all(any(map(math.isfinite, prometheus.since_start(each))) for each in expressions)
    ]
    assert empty == []
    assert (
        prometheus.now("up == 0")
        == prometheus.now(f'ALERTS{{alertstate="firing", namespace="{kube.namespace}"}}')
        == []
    )


async def test_the_demo_spends_no_key_that_happens_to_be_set_and_fills_the_dashboards(cluster, rehearsal):
    with scraping(cluster) as prometheus:
        output, tally = await demo(rehearsal)
        assert "REHEARSAL" in output
        assert tally == {}
        check_dashboards(prometheus, cluster.within(re.search(r"-n (demo-\w+)", output)[1]))


async def test_a_named_model_is_used_and_then_forgotten(cluster, rehearsal):
    output, tally = await demo(rehearsal, "--model", "gpt-5")
    assert "REHEARSAL" not in output
    assert list(tally) == ["gpt-5"]
    assert cluster.system.get("secret", NAME) is None
    assert NAME not in cluster.system.kubectl("get", "configmaps,deployments", "--output=yaml")
