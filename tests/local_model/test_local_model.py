"""The whole cycle against a server that we did not write, and a model that answers badly."""

import asyncio
import json
from pathlib import Path

import pytest

from grantry.money.amounts import micros
from hack.cluster.uplink import uplink
from hack.layout import ROOT
from hack.local_model.server import CONTEXT_WINDOW, SLOTS, serve
from tests.support.cluster import condition, phase

# Whole dollars a million tokens are whole micro-dollars a token, so nothing is rounded.
PRICE = {"input": 3, "cachedInput": 1, "output": 7}
MODEL = {
    "model": "smollm2",
    "price": PRICE,
    "contextWindow": CONTEXT_WINDOW,
    "maxOutputTokens": 256,
    "maxConcurrent": SLOTS,
}
FINAL = {
    "Call": "Completed",
    "Proposal": "Funded Rejected Declined",
    "Grant": "Settled",
    "ResearchRun": "Completed",
}


def work(kube):
    return kube.list("calls,proposals,grants,researchruns")


def at_rest(objects):
    """All is final, except that the call may say which review it lacks, and its proposals wait with it."""
    (call,) = (each for each in objects if each["kind"] == "Call")
    stalled = condition(call, "Stalled")
    excused = ("Call", "Proposal") if phase(call) == "Reviewing" and stalled.get("message") else ()
    return all(phase(each) in FINAL[each["kind"]].split() or each["kind"] in excused for each in objects)


def ledger(kube):
    """The namespace's charges by kind, and what is still held."""
    query = f"""
        with ours as (select * from accounts where namespace = '{kube.namespace}'),
             sums as (select journal.kind, sum(amount) as amount
                      from journal join ours on ours.id = account_id
                      where journal.kind <> 'limit' group by 1
                      union all select 'held', sum(held) from ours)
        select json_object_agg(kind, amount) from sums where amount <> 0"""
    printed = kube.system.exec("statefulset/grantry-postgresql", "psql", "-At", "-d", "grantry", "-c", query)
    return json.loads(printed.strip() or "{}")


def run_cycle(kube, meter):
    with uplink(meter.url) as url, kube.values({"models": {"smollm2": MODEL | {"baseUrl": url}}}):
        kube.kubectl("apply", "--kustomize", ROOT / "examples/digits")
        kube.apply(Path(__file__).with_name("cycle.yaml"))
        kube.eventually(
            lambda: at_rest(work(kube)), "everything to end or say what it waits for", timeout=900
        )
        objects, table = work(kube), kube.kubectl("get", "grantry", "--output=wide")

        kube.patch("city", "hamlet", {"spec": {"suspend": True}})  # a call that waits would ask again
        kube.wait("city", "hamlet", "Suspended")
        kube.eventually(lambda: not meter.busy and "held" not in ledger(kube), "the last answer to be billed")
        charges = ledger(kube)
        kube.wait(
            "city", "hamlet", lambda city: micros(city["status"]["credit"]["spent"]) == sum(charges.values())
        )
    return objects, charges, table


@pytest.mark.disruptive
@pytest.mark.timeout(1500)
async def test_everything_ends_and_spending_is_what_the_server_reported(kube, capsys):
    async with serve() as meter:
        objects, charges, table = await asyncio.to_thread(run_cycle, kube, meter)
        generated = await meter.counter("tokens_predicted_total")

    fresh, cached, output = (
        sum(getattr(each, part) for each in meter.answers) for part in ("fresh", "cached", "output")
    )
    with capsys.disabled():
        print(f"\n{table}\n{len(meter.answers)} answers: {fresh} + {cached} cached tokens in, {output} out")
        print(f"Charged, in micro-dollars: {charges}")
    assert output == generated
    assert charges.keys() == {"model", "compute"}  # nothing estimated, and no overrun
    assert (
        charges["model"] == fresh * PRICE["input"] + cached * PRICE["cachedInput"] + output * PRICE["output"]
    )

    statuses = {each["metadata"]["name"]: each["status"] for each in objects if each["kind"] != "Grant"}
    call, run = statuses["forget-less"], statuses["direct-0"]
    assert call["deliberationSpent"] > 0
    assert call["counts"]["proposed"] + call["counts"]["declined"] + len(call.get("unanswered", [])) == 3
    assert run["spent"]["model"] > 0
    assert {"result", "verdict", "stopReason"} <= run.keys()
