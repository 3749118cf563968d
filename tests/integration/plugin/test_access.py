import hashlib
from datetime import UTC, datetime, timedelta

import pytest

from grantry.clerk.access import sweep
from grantry.protocol.clerk import PASS_HEADER
from grantry.protocol.cluster import CLUSTER_PATH
from grantry.protocol.couriers import Courier
from grantry.protocol.library import Inventory, KeptFiles
from grantry.protocol.outcomes import Grading
from grantry.store import bundles, checks, couriers, library
from tests.support.library import Town
from tests.support.plugin import clerk_requests

BUNDLE = b"a bundle"


def ago(seconds):
    return str(datetime.now(UTC) - timedelta(seconds=seconds))


@pytest.fixture(autouse=True)
def no_gateway(monkeypatch):
    async def down(_):
        return "GatewayDown"

    monkeypatch.setattr("grantry.clerk.cluster.firewall", down)


@pytest.fixture
def requests():
    names = {"city": "atlantis", "call": "plans", "grant": "plans", "run": "plans"}
    return clerk_requests(**names, digest=hashlib.sha256(BUNDLE).hexdigest())


async def answers(plugin, requests, namespace):
    asked = {"grant": "plans"}
    responses = {
        path: await plugin.ask(path, namespace=namespace, params=asked)
        for method, path in requests
        if method == "GET"
    }
    return {path: (response.status, await response.read()) for path, response in responses.items()}


async def test_no_route_answers_differently_for_what_another_namespace_has_done(plugin, pool, requests):
    await Town.found(
        pool, namespace="team-a"
    )  # a city of the same name, so that routes get past their lookup
    before = {each: await answers(plugin, requests, each) for each in ("team-a", "team-b")}
    town = await Town.found(pool, namespace="team-b")
    await town.paper("plans", "spies", investigator="wren")
    run = town.runs["plans"]
    await pool.execute("update accounts set name = 'plans' where kind in ('call', 'grant')")
    await pool.execute("update calls set awarded_at = now()")
    await pool.execute("insert into conferences (city_id, number, requested) values ($1, 1, true)", town.id)
    await library.keep_files(pool, run, KeptFiles(inventory=Inventory(), archive=b"kept"))
    await checks.keep_grading(pool, run, Grading(log="graded"))
    await couriers.save(pool, run, Courier(request="one", problem="It is gone."))
    await bundles.save(pool, "team-b", BUNDLE)

    assert await answers(plugin, requests, "team-a") == before["team-a"]
    own = await answers(plugin, requests, "team-b")
    assert [path for path, answer in own.items() if answer == before["team-b"][path]] == [CLUSTER_PATH]
    assert all(status < 500 for status, _ in own.values())


async def test_every_route_refuses_a_pass_that_is_not_good(plugin, requests):
    secret = plugin.new_pass("team-b", uploads=True)[PASS_HEADER].partition("/")[2]
    (name,) = (name for _, name in plugin.objects.kept["passes"])
    presented = ["", "team-a/" + "x" * 43, f"team-a/{secret}", f"team-b/{name}", f"team-a/../team-b/{secret}"]
    bad = [{PASS_HEADER: each} for each in presented]
    bad += [plugin.new_pass(uploads=True, creationTimestamp=ago(601))]
    bad += [plugin.new_pass(uploads=True, deletionTimestamp=ago(1))]
    for method, path in requests:
        assert {(await plugin.ask(path, method, headers=each)).status for each in bad} == {401}
        good = plugin.new_pass(uploads=True, creationTimestamp=ago(590))
        assert (await plugin.ask(path, method, headers=good)).status not in (401, 403)


async def test_only_a_pass_for_uploads_writes(plugin, requests):
    writes = [(method, path) for method, path in requests if method != "GET"]
    assert writes
    for method, path in writes:
        assert (await plugin.ask(path, method, headers=plugin.new_pass(), data=BUNDLE)).status == 403


async def test_old_passes_are_deleted(plugin):
    plugin.new_pass("old", creationTimestamp=ago(601))
    plugin.new_pass("young", creationTimestamp=ago(590))
    await sweep(plugin.objects)
    assert [namespace for namespace, _ in plugin.objects.kept["passes"]] == ["young"]


@pytest.mark.parametrize("path", ["/cities/a%00b/statement", "/cities/atlantis/statement?depth=x"])
async def test_a_malformed_request_is_named(plugin, pool, path):
    await Town.found(pool, namespace="team-a")
    assert (await plugin.ask(path)).status == 400
