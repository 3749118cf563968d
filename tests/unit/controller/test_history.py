"""What a long history may cost the controller at a start, and each minute."""

import asyncio
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest

from grantry.api.settings import Settings
from grantry.controller import sweeps, triggers
from grantry.controller.queue import Key
from grantry.controller.world import World, now
from grantry.kube.cache import Table
from grantry.kube.client import PAGE
from grantry.kube.wire import Kind
from grantry.manifests.names import GRANT, HOME
from grantry.protocol.couriers import REQUEST_LABEL
from tests.support import city as the

versions = count(1)


def stored(found, status, **metadata):
    known = {"namespace": "a", "uid": str(next(versions)), "generation": 1}
    found["metadata"] |= known | {"resourceVersion": known["uid"]} | metadata
    return found | {"status": {"observedGeneration": 1} | status}


def run(name, phase="Completed", **metadata):
    return stored(the.resource("ResearchRun", name, {"grant": "gone"}), {"phase": phase}, **metadata)


def test_a_start_puts_off_only_what_has_nothing_left_to_do():
    woken = set()
    world = World(Settings(), None, None, SimpleNamespace(add=woken.add), None)
    for each in (
        run("older"),
        run("newer"),
        run("running", "Running"),
        run("ruled-on", generation=2),
        run("deleted", deletionTimestamp="2026-01-01T00:00:00Z"),
        run("exported", labels={REQUEST_LABEL: "1"}),
    ):
        world.cache.runs.put(each)
    world.cache.grants.put(stored(the.grant("kept"), {"phase": "Settled"}))
    labels = {HOME: "a", GRANT: "kept"}
    world.cache.namespaces.put(stored({"metadata": {"name": "workspaces", "labels": labels}}, {}))
    rescore = {"reason": "Working", "message": ""}
    world.cache.calls.put(stored(the.call("rescoring"), {"phase": "Completed", "rescore": rescore}))

    later = triggers.connect(world, None)

    assert later == [Key("researchruns", "a", name) for name in ("older", "newer")] + [
        Key("grants", "a", "kept")
    ]
    assert not woken & set(later)
    names = {key.name for key in woken if key.kind in ("researchruns", "calls")}
    assert names == {"running", "ruled-on", "deleted", "exported", "rescoring"}


@pytest.mark.parametrize(("missed", "due"), [(0, [False, False, True]), (1, [True] * 3)])
async def test_a_large_kind_is_listed_seldom_unless_a_deletion_was_missed(missed, due):
    table = Table(Kind("v1", "things"), dict)
    for number in range(3 * PAGE):
        table.put(run(f"run-{number}"))
    kube = SimpleNamespace(count=lambda _: asyncio.sleep(0, 3 * PAGE - missed))
    assert [await table.needs_relisting(kube) for _ in due] == due


@pytest.mark.parametrize(("edit", "wakes"), [({"pool": 7}, False), ({"rewardNegativeResults": False}, True)])
def test_an_edit_of_a_city_wakes_its_labs_only_if_it_bears_on_them(edit, wakes):
    woken = set()
    world = World(Settings(), None, None, SimpleNamespace(add=woken.add), None)
    world.cache.cities.put(city := stored(the.city(), {}))
    world.cache.labs.put(stored(the.lab(), {}))
    triggers.connect(world, None)
    woken.clear()

    world.cache.cities.put(stored(city | {"spec": city["spec"] | edit}, {}, generation=2))

    assert {key.kind for key in woken} == ({"cities", "labs"} if wakes else {"cities"})


def test_a_workspace_that_expired_is_found_without_revisiting_every_grant():
    world = World(Settings(workspace_retention="7d"), None, None, None, None)
    for name, days, housed in (("due", 8, True), ("kept", 6, True), ("removed", 8, False)):
        ready = {
            "type": "Ready",
            "status": "True",
            "reason": "Settled",
            "message": "",
            "observedGeneration": 1,
        }
        ready["lastTransitionTime"] = now() - timedelta(days)
        status = {"phase": "Settled", "namespace": name, "conditions": [ready]}
        world.cache.grants.put(stored(the.grant(name), status))
        if housed:
            world.cache.namespaces.put(stored({"metadata": {"name": name}}, {}, namespace=""))
    assert sweeps.expired_grants(world) == [Key("grants", "a", "due")]
