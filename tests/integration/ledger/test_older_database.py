"""Objects whose statuses are ahead of the database."""

import subprocess
from datetime import timedelta

import pytest

from grantry.api.settings import Settings
from grantry.controller import calls, cities, grants, pods, runs
from grantry.controller.deliberator import Deliberator
from grantry.controller.queue import Key, Queue
from grantry.controller.world import World, now
from grantry.lifecycle.pods import JOB_LABEL
from grantry.manifests import names
from grantry.manifests.jobs import job
from grantry.protocol.doors import token_digest
from grantry.store import audit, holds, ledger, tokens
from grantry.store import grants as grant_records
from grantry.store import runs as run_records
from grantry.store.database import connect
from tests.support import city as the
from tests.support import launches
from tests.support.library import Town

NAMESPACE = "team-a"
RECONCILERS = {"City": cities, "Call": calls, "Grant": grants, "ResearchRun": runs}
MODELS = {"default": {"model": "m", "baseUrl": "http://provider/v1", "price": {"input": 1, "output": 1}}}
SNAPSHOT, PLAN = launches.snapshot(), launches.plan(pod={"hourly": 3_600_000})  # $0.001 a second
BEHIND = {"credit": {"spent": 2}}  # a City's status
ACKNOWLEDGED = {f"{NAMESPACE}/{the.CITY}": 2}
AT_WORK = {"phase": "Running", "attempts": 1, "spent": {"model": 0.9, "total": 0.9}}
FUNDED = {"phase": "Active", "namespace": "grantry-run-solo", "credit": {"reserved": 1.1, "spent": 0.9}}


class ApiServer:
    """Keeps the last status written to each name, and what was deleted. It has nothing to be read."""

    def __init__(self):
        self.statuses, self.deleted = {}, []

    async def replace_status(self, resource, status):
        self.statuses[resource.name] = status

    async def create(self, kind, event):
        assert kind.plural == "events"

    async def delete(self, kind, namespace, name):
        self.deleted.append((kind.plural, name))

    async def get(self, *where):
        return None

    patch = release_pod = get

    async def pages(self, *where):
        yield {"items": []}


class Controller:
    """One that has just started."""

    def __init__(self, pool, acknowledged=None):
        queue = Queue()
        settings = Settings.model_validate({"models": MODELS, "acknowledgedSpending": acknowledged or {}})
        self.world = World(settings, ApiServer(), pool, queue, Deliberator("http://gateway", pool, queue))

    def see(self, body, status, **metadata):
        name = body["metadata"]["name"]
        metadata |= {"uid": name, "resourceVersion": "1", "generation": 1, "creationTimestamp": str(now())}
        metadata |= {"name": name, "namespace": NAMESPACE, "finalizers": [names.FINALIZER]}
        plural = "cities" if body["kind"] == "City" else f"{body['kind'].lower()}s"
        self.world.cache.tables[plural].put(body | {"metadata": metadata, "status": status})
        return Key(plural, NAMESPACE, name)

    async def reconcile(self, body, status, **metadata):
        """The status that it writes, if any."""
        key = self.see(body, status, **metadata)
        await RECONCILERS[body["kind"]].reconcile(self.world, key)
        return self.world.kube.statuses.pop(key.name, None)


@pytest.fixture
async def town(pool):
    return await Town.found(pool, the.CITY, NAMESPACE)


def reason(status):
    return status and status["conditions"][0]["reason"]


def run(name="solo-0"):
    return the.resource("ResearchRun", name, {"grant": "solo"})


async def spend(town, amount):
    async with ledger.locked(town.pool, town.id) as db:
        grant = await ledger.open_with_purses(db, town.id, "grant", f"spends-{amount}", {"compute": amount})
        purse = (await ledger.purses(db, grant))["compute"]
        await ledger.charge(db, purse.id, "compute", amount, f"{amount}")


async def fund_solo(town, *, with_run=True):
    """The Grant `solo`, and the account of its run."""
    async with ledger.locked(town.pool, town.id) as db:
        grant = await grant_records.open_grant(db, town.id, "solo", 10**7, SNAPSHOT, published=True)
        return with_run and await ledger.get(db, await run_records.open_run(db, grant, "solo-0", PLAN))


async def start_agent(town, account):
    async with ledger.locked(town.pool, town.id) as db:
        await run_records.begin_attempt(db, account, "agent", 600, 0)
        (attempt,) = (await run_records.load(db, account.id)).attempts
        await run_records.mark_launched(db, attempt.id, now() - timedelta(seconds=100))
    return attempt


async def funded(town):
    return [each.name for each in await ledger.select(town.pool, "a.kind not in ('city', 'purse')")]


async def governing(town, acknowledged=None):
    controller = Controller(town.pool, acknowledged)
    controller.see(the.grant("solo"), FUNDED)
    status = await controller.reconcile(the.city(), BEHIND)
    assert reason(status) == ("Active" if acknowledged else "LedgerBehind")
    return controller


async def test_new_spending_does_not_hide_what_an_older_database_lacks(pool, town):
    await spend(town, 3_000_000)
    shown = BEHIND | {"countedAt": str(now() - timedelta(minutes=1))}
    for _ in range(2):  # a restart books nothing more
        status = await Controller(pool).reconcile(the.city(), shown)
        assert "found $2.00 behind" in status["conditions"][0]["message"]
        assert (await ledger.get(pool, town.id)).spent == 5_000_000


async def test_spending_while_the_controller_was_down_is_no_loss(pool, town):
    await spend(town, 3_000_000)
    shown = await Controller(pool).reconcile(the.city(), {})
    assert await Controller(pool).reconcile(the.city(), shown) is None
    await pool.execute("select pg_sleep_until($1::text::timestamptz)", shown["countedAt"])
    await spend(town, 1_000_000)
    status = await Controller(pool).reconcile(the.city(), shown)
    assert (status["phase"], status["credit"]["spent"]) == ("Active", 4)


async def test_a_run_that_has_ended_is_not_run_again_and_keeps_its_status(pool, town):
    account = await fund_solo(town)
    for _ in range(2):
        assert await Controller(pool).reconcile(run(), {"phase": "Completed"}) is None
        assert (await ledger.get(pool, account.id)).state == "Closed"


@pytest.mark.parametrize("known", [True, False], ids=["the ledger has it", "the ledger lacks it"])
async def test_a_run_that_was_at_work_waits_for_a_later_database_or_else_ends(town, known):
    await fund_solo(town, with_run=known)
    accounts = await funded(town)
    frozen = await (await governing(town)).reconcile(run(), AT_WORK)
    assert reason(frozen) == "Suspended"
    ended = await (await governing(town, ACKNOWLEDGED)).reconcile(run(), frozen)
    assert (ended["phase"], ended["stopReason"]) == ("Failed", "Forgotten")
    assert await funded(town) == accounts


async def test_a_run_that_the_ledger_lacks_is_not_funded_again_though_no_spending_is_missing(pool, town):
    await fund_solo(town, with_run=False)
    controller = Controller(pool)
    controller.see(the.grant("solo"), FUNDED)
    assert reason(await controller.reconcile(the.city(), {})) == "Active"
    assert reason(await controller.reconcile(run(), AT_WORK)) == "Forgotten"
    assert await funded(town) == ["solo"]


async def test_a_grant_does_not_give_what_it_may_have_spent_to_a_new_run(town):
    await fund_solo(town, with_run=False)
    assert reason(await (await governing(town, ACKNOWLEDGED)).reconcile(run("new"), {})) == "Forgotten"
    assert await funded(town) == ["solo"]


async def test_work_that_is_funded_after_the_acknowledgement_goes_on(town):
    await governing(town, ACKNOWLEDGED)
    account = await fund_solo(town)
    await governing(town, ACKNOWLEDGED)  # the chart keeps the value
    assert await start_agent(town, account)


async def test_a_grant_that_the_ledger_lacks_is_not_funded_again(town):
    frozen = await (await governing(town)).reconcile(the.grant("solo"), FUNDED)
    assert (frozen["phase"], frozen["credit"]) == ("Suspended", FUNDED["credit"] | {"returned": 0})

    controller = Controller(town.pool, ACKNOWLEDGED)
    await controller.reconcile(the.city(), BEHIND)
    settled = await controller.reconcile(the.grant("solo"), frozen)
    assert (settled["phase"], reason(settled), settled["credit"]["reserved"]) == ("Settled", "Forgotten", 0)
    assert reason(await controller.reconcile(run(), {})) == "Forgotten"
    assert await funded(town) == []


async def test_the_namespace_of_a_grant_that_the_ledger_lacks_goes_with_it(pool, town):
    controller, home = Controller(pool), FUNDED["namespace"]
    controller.world.cache.namespaces.put({"metadata": {"name": home, "uid": home, "resourceVersion": "1"}})
    await controller.reconcile(the.grant("solo"), FUNDED, deletionTimestamp=str(now()))
    assert controller.world.kube.deleted == [("namespaces", home)]


@pytest.mark.parametrize("opened", [True, False])
@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ({"phase": "Awarded", "awardedAt": str(now())}, "AwardLost"),
        ({"phase": "Completed", "awardedAt": str(now())}, None),
        ({"phase": "Reviewing", "credit": {"spent": 0.5}, "deliberationSpent": 0.5}, "Forgotten"),
    ],
)
async def test_a_call_is_not_heard_or_awarded_again(pool, town, opened, shown, expected):
    name = (await ledger.get(pool, await town.call())).name if opened else "unknown"
    assert reason(await (await governing(town)).reconcile(the.call(name), shown)) == expected
    calls_kept = await ledger.select(pool, "a.kind = 'call'")
    assert [each.state for each in calls_kept] == ["Closed"] * opened


async def test_a_call_goes_on_once_the_later_database_is_back_whatever_the_older_showed(pool, town):
    call, controller = await ledger.get(pool, await town.call()), Controller(pool)
    shown = {"phase": "Open", "credit": {"spent": 0.5}, "deliberationSpent": 0.5}
    controller.see(the.call(call.name), shown)
    await controller.reconcile(the.city(), {})
    assert reason(await controller.reconcile(the.call(call.name), shown)) != "Forgotten"
    assert (await ledger.get(pool, call.id)).state != "Closed"


@pytest.mark.parametrize(
    ("city", "shown", "seconds"),
    [(BEHIND, 0, 100), (BEHIND, 0.04, 0), ({}, 0.04, 100)],
    ids=["not billed", "billed in a later database", "billed in an older one that stood in"],
)
async def test_a_pod_that_is_gone_is_billed_once(pool, town, city, shown, seconds):
    account, controller = await fund_solo(town), Controller(pool)
    await start_agent(town, account)
    controller.see(the.grant("solo"), FUNDED)
    await controller.reconcile(the.city(), city)
    await controller.reconcile(run(), {"phase": "Grading", "spent": {"compute": shown, "total": shown}})
    assert (await ledger.get(pool, account.id)).spent == pytest.approx(seconds * 1000, rel=0.3)


def ended_pod(job_name, namespace):
    """It ran for 50 s."""
    labels = {names.HOME: NAMESPACE, names.CITY: the.CITY, JOB_LABEL: job_name}
    launch = launches.launch(labels=labels, plan=PLAN)
    pod, times = job(launch)["spec"]["template"], ("2030-01-01T00:00:00Z", "2030-01-01T00:00:50Z")
    pod["metadata"] |= {"name": "pod", "namespace": namespace, "uid": "pod", "resourceVersion": "1"}
    main = {"name": "main", "state": {"terminated": {"startedAt": times[0], "finishedAt": times[1]}}}
    return pod | {"status": {"phase": "Succeeded", "startTime": times[0], "containerStatuses": [main]}}


@pytest.mark.parametrize(("known", "spent"), [(False, 50_000), (True, 0)])
async def test_a_pod_that_the_ledger_lacks_is_booked_once_and_freezes_its_city(pool, town, known, spent):
    account = await fund_solo(town)
    attempt = await start_agent(town, account)
    await pool.execute("update attempts set ended_at = now()")
    home = (await grant_records.load(pool, account.parent_id)).namespace
    for _ in range(2):
        controller = Controller(pool)
        controller.see(the.city(), {})
        controller.world.cache.pods.put(ended_pod(attempt.job if known else "later", home))
        await pods.reconcile(controller.world, Key("pods", home, "pod"))
    assert (await ledger.get(pool, town.id)).spent == spent
    assert reason(await controller.reconcile(the.city(), {})) == ("Active" if known else "LedgerBehind")
    assert not await audit.faults(pool, town.id)


def restored_copy(postgres, database):
    copy = postgres.create_database()
    dump = subprocess.run(["pg_dump", "--format=custom", database.url()], check=True, capture_output=True)
    subprocess.run(["pg_restore", "--no-owner", f"--dbname={copy.url()}"], check=True, input=dump.stdout)
    return copy


@pytest.mark.parametrize(("shown", "outcome"), [({}, "held"), (BEHIND, "suspended")])
async def test_a_restored_database_takes_no_hold_until_it_is_found_up_to_date(
    postgres, database, town, shown, outcome
):
    purse = (await ledger.purses(town.pool, (await fund_solo(town)).id))["model"]
    digest = token_digest(await tokens.issue(town.pool, "agent", purse.id, "default"))

    async def hold(pool, key):
        ((answer, _),) = await holds.trade(pool, 1, requests=[holds.HoldRequest(key, purse.id, digest, 1, 1)])
        return answer

    assert await hold(town.pool, "a") == "held"
    async with await connect(restored_copy(postgres, database).url()) as restored:
        assert await hold(restored, "b") == "suspended"
        controller = Controller(restored)
        controller.see(the.grant("solo"), FUNDED)
        await controller.reconcile(the.city(), shown)
        assert await hold(restored, "c") == outcome
