"""Objects whose statuses are ahead of the database."""

from datetime import timedelta

import pytest

from grantry.api.settings import Settings
from grantry.controller import calls, cities, runs
from grantry.controller.deliberator import Deliberator
from grantry.controller.queue import Key, Queue
from grantry.controller.world import World, now
from grantry.manifests.names import FINALIZER
from grantry.store import ledger
from tests.support import city as the
from tests.support.library import Town

NAMESPACE = "team-a"


class Statuses(dict):
    """Stands for the API server, and keeps the last status written to each name."""

    async def replace_status(self, resource, status):
        self[resource.name] = status

    async def create(self, kind, event):
        assert kind.plural == "events"


@pytest.fixture
async def town(pool):
    return await Town.found(pool, the.CITY, NAMESPACE)


async def reconciled(pool, reconciler, plural, body, status):
    """The status that a controller which has just started writes, if any."""
    queue, name = Queue(), body["metadata"]["name"]
    world = World(Settings(), Statuses(), pool, queue, Deliberator("http://gateway", pool, queue))
    identity = {"uid": "uid", "resourceVersion": "1", "generation": 1, "creationTimestamp": str(now())}
    metadata = identity | {"name": name, "namespace": NAMESPACE, "finalizers": [FINALIZER]}
    world.cache.tables[plural].put(body | {"metadata": metadata, "status": status})
    await reconciler.reconcile(world, Key(plural, NAMESPACE, name))
    return world.kube.get(name)


async def spend(town, amount):
    async with ledger.locked(town.pool, town.id) as db:
        errand = await ledger.open_with_purses(db, town.id, "grant", f"spends-{amount}", {"compute": amount})
        await ledger.charge(
            db, (await ledger.purses(db, errand))["compute"].id, "compute", amount, f"{amount}"
        )


async def test_new_spending_does_not_hide_what_an_older_database_lacks(pool, town):
    await spend(town, 3_000_000)
    shown = {"credit": {"spent": 2}, "countedAt": str(now() - timedelta(minutes=1))}
    for _ in range(2):  # a restart books nothing more
        status = await reconciled(pool, cities, "cities", the.city(), shown)
        assert "found $2.00 behind" in status["conditions"][0]["message"]
        assert (await ledger.get(pool, town.id)).spent == 5_000_000


async def test_spending_while_the_controller_was_down_is_no_loss(pool, town):
    await spend(town, 3_000_000)
    shown = await reconciled(pool, cities, "cities", the.city(), {})
    assert await reconciled(pool, cities, "cities", the.city(), shown) is None
    await pool.execute("select pg_sleep_until($1::text::timestamptz)", shown["countedAt"])
    await spend(town, 1_000_000)
    status = await reconciled(pool, cities, "cities", the.city(), shown)
    assert (status["phase"], status["credit"]["spent"]) == ("Active", 4)


async def test_a_run_that_has_ended_is_not_run_again_and_keeps_its_status(pool, town):
    account = await town.start("done-0", None)
    run = the.resource("ResearchRun", "done-0", {"grant": "done"})
    for _ in range(2):
        assert await reconciled(pool, runs, "researchruns", run, {"phase": "Completed"}) is None
        assert (await ledger.get(pool, account)).state == "Closed"


@pytest.mark.parametrize("opened", [True, False])
@pytest.mark.parametrize(("phase", "reason"), [("Awarded", "AwardLost"), ("Completed", None)])
async def test_a_call_is_not_awarded_again(pool, town, opened, phase, reason):
    name = (await ledger.get(pool, await town.call())).name if opened else "unknown"
    status = await reconciled(pool, calls, "calls", the.call(name), {"phase": phase, "awardedAt": str(now())})
    assert (status and status["conditions"][0]["reason"]) == reason
    assert [each.state for each in await ledger.children(pool, town.id)] == ["Closed"] * opened
