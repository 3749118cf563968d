"""What a change may cost the controller while many grants are at work."""

from itertools import count
from types import SimpleNamespace

import pytest

from grantry.api.settings import Settings
from grantry.controller import cities, triggers
from grantry.controller.queue import Key
from grantry.controller.world import World
from grantry.manifests.names import GRANT, HOME
from tests.support import city as the

versions = count(1)
LABELS = {HOME: "a", GRANT: "busy"}


@pytest.fixture
def woken():
    return set()


@pytest.fixture
def world(woken):
    queue = SimpleNamespace(add=lambda key: woken.add(key.name))
    world = World(Settings(), None, None, queue, None)
    triggers.connect(world, queue)
    return world


def put(table, found, status, generation=1):
    name = found["metadata"]["name"]
    known = {"namespace": "a", "uid": name, "generation": generation, "resourceVersion": str(next(versions))}
    table.put(found | {"metadata": known | found["metadata"], "status": {"observedGeneration": 1} | status})


def active(reason):
    ready = {"type": "Ready", "status": "False", "reason": reason, "message": "", "observedGeneration": 1}
    return {"phase": "Active", "conditions": [ready | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]}


def after(woken, change):
    woken.clear()
    change()
    return {name for name in woken if name != the.CITY}


def test_a_balance_wakes_only_those_that_may_want_credit_and_a_suspension_wakes_all(world, woken):
    put(world.cache.grants, the.grant("busy"), active("Active"))
    put(world.cache.grants, the.grant("short"), active("InsufficientCredit"))
    put(world.cache.grants, the.grant("raised"), active("Active"), generation=2)

    def govern(available, state):
        funds = SimpleNamespace(available=available, children=[SimpleNamespace(id=1, state=state)])
        return after(woken, lambda: cities._wake_members(world, Key("cities", "a", the.CITY), None, funds))

    govern(5, "Open")
    assert govern(5, "Open") == set()
    assert govern(6, "Open") == {"short", "raised"}
    assert govern(6, "Stopping") == govern(6, "Open") == {"busy", "short", "raised"}


def test_a_run_wakes_its_grant_when_it_spends_or_ends(world, woken):
    def show(**status):
        run = the.resource("ResearchRun", "busy-0", {"grant": "busy"})
        return after(woken, lambda: put(world.cache.runs, run, status))

    show(phase="Pending")
    assert show(phase="Running") == set()
    assert show(phase="Grading", spent={"total": 1}) == {"busy"}
    assert show(phase="Completed", spent={"total": 1}) == {"busy"}


def test_a_quotas_usage_wakes_only_the_runs_that_wait_for_it(world, woken):
    def quota(hard, used):
        found = {"metadata": {"name": "grant", "namespace": "home", "labels": LABELS}, "spec": {"hard": hard}}
        return after(woken, lambda: put(world.cache.quotas, found, {"used": used}))

    put(world.cache.grants, the.grant("busy"), active("Active"))
    quota({"pods": "1"}, {"pods": "1"})
    world.awaiting_quota["home"].add(Key("researchruns", "a", "busy-1"))
    assert quota({"pods": "1"}, {"pods": "0"}) == {"busy-1"}
    assert quota({"pods": "1"}, {"pods": "1"}) == set()
    assert quota({"pods": "9"}, {"pods": "1"}) == {"busy"}


def test_a_pod_is_looked_at_when_it_has_got_further(world, woken):
    def pod(**status):
        found = {"metadata": {"name": "pod"}, "spec": {"nodeName": "node"}}
        return after(
            woken, lambda: put(world.cache.pods, found, {"startTime": "2026-01-01T00:00:00Z"} | status)
        )

    def container(name, **state):
        return [{"name": name, "image": "task:1", "state": state}]

    running = {"startedAt": "2026-01-01T00:00:01Z"}
    assert pod(phase="Pending") == {"pod"}
    assert pod(phase="Pending", initContainerStatuses=container("gate", running=running)) == set()
    assert pod(initContainerStatuses=container("setup", waiting={"reason": "ErrImagePull"})) == {"pod"}
    assert pod(phase="Running", containerStatuses=container("main", running=running)) == {"pod"}
    assert pod(phase="Failed", containerStatuses=container("main", running=running)) == {"pod"}
