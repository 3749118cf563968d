"""The controller's metrics, from a real ledger."""

import itertools
import json

import pytest
from aiohttp.test_utils import TestClient, TestServer
from prometheus_client.parser import text_string_to_metric_families

from grantry.api.settings import Settings
from grantry.controller.metrics.scraping import Scraper
from grantry.controller.world import World
from grantry.gateway.app import create_app
from grantry.lifecycle.pods import Ending
from grantry.lifecycle.runs import Finish
from grantry.money.amounts import micros
from grantry.protocol.doors import token_digest
from grantry.protocol.telemetry import GPUS_PATH
from grantry.store import calls, cities, grants, holds, ledger, readings, runs, tokens
from grantry.store.database import connect
from grantry.store.schema import GATEWAY_ROLE
from tests.support import city as the
from tests.support.launches import plan, snapshot

POOL = 100_000_000
PLAN = plan(pod={"seconds": 100, "hourly": 3_600_000, "gpus": 2})
USAGE = json.dumps({"model": "large", "input": 5, "cache_write": 2, "cached": 11, "output": 3})
numbers = itertools.count(1)


class Town:
    """A city with a lab and a call, on the ledger and in the controller's cache."""

    def __init__(self, pool):
        self.pool, self.world = pool, World(Settings(), None, pool, None, None, migrated=True)
        self.scraper = Scraper(self.world)

    def show(self, table, found, **status):
        metadata = found["metadata"] | {
            "namespace": "home",
            "uid": "u",
            "resourceVersion": str(next(numbers)),
        }
        getattr(self.world.cache, table).put(found | {"metadata": metadata, "status": status})

    async def found(self):
        self.show("cities", the.city())
        self.show("labs", the.lab())
        self.id = (await cities.find_or_open(self.pool, "home", the.CITY)).id
        await self.funds()
        async with ledger.locked(self.pool, self.id) as db:
            self.call = await calls.open_call(db, self.id, "thrift", "uid", 50_000_000, 1_000_000)
        return self

    async def funds(self):
        return await cities.govern(self.pool, self.id, POOL, lambda _: True)

    async def run(self, name, lab="training"):
        """Starts the pod of a new grant's run. Without a lab, the grant is the mayor's own."""
        async with ledger.locked(self.pool, self.id) as db:
            payer = self.call if lab else self.id
            grant = await grants.open_grant(db, payer, name, 2_000_000, snapshot(), published=True)
            if lab:
                await db.execute(
                    """insert into proposals (call_id, name, lab, investigator, answer, published, grant_id)
                       values ($1, $2, $3, $2, '{}', true, $4)""",
                    *(self.call, name, lab, grant),
                )
            run = await ledger.get(db, await runs.open_run(db, grant, name, PLAN))
            await runs.begin_attempt(db, run, "agent", 100, 2)
            await db.execute(
                "update attempts set started_at = now() - interval '1h' where run_id = $1", run.id
            )
        return run

    async def ask(self, account_id, purse, cost, db=None):
        purse = (await ledger.purses(self.pool, account_id))[purse].id
        digest = token_digest(await tokens.issue(self.pool, "agent", purse, "large"))
        request = holds.HoldRequest(str(next(numbers)), purse, digest, 1, 1000)
        await holds.trade(self.pool, next(numbers), requests=[request])
        settlement = holds.Settlement(request.id, purse, "model", cost, USAGE)
        await holds.trade(db or self.pool, next(numbers), [settlement])

    async def end(self, run):
        async with ledger.locked(self.pool, self.id) as db:
            (attempt,) = (await runs.load(db, run.id)).attempts
            await runs.bill(db, run.id, PLAN, attempt, Ending(cause="Exited", seconds=40))
            assert await runs.finish(db, run.id, Finish(phase="Completed", stop_reason="Finished"))
            assert await ledger.close(db, run.parent_id)

    async def scrape(self):
        """A function from a metric's short name and some labels to the sum of its series, or None."""
        text = (await self.scraper.answer(None)).body.decode()
        samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
        self.series = sum("city" in each.labels for each in samples)

        def total(name, **labels):
            named = (each for each in samples if each.name == f"grantry_{name}")
            values = [each.value for each in named if labels.items() <= each.labels.items()]
            return None if not values else micros(sum(values)) if "dollars" in name else sum(values)

        return total

    async def agrees(self):
        total, funds = await self.scrape(), await self.funds()
        assert total("city_pool_dollars") == POOL
        assert total("city_available_dollars") == funds.available
        assert total("city_reserved_dollars") == funds.reserved
        assert total("city_spent_dollars_total") == funds.account.spent
        return total


@pytest.fixture
async def town(pool):
    return await Town(pool).found()


async def test_money_and_tokens_agree_with_the_ledger_however_much_is_tallied(town):
    done, live, direct = await town.run("done"), await town.run("live"), await town.run("direct", lab=None)
    await town.ask(town.call, "deliberation", 700)
    await town.ask(done.id, "model", 1300)  # with an overrun
    await readings.advance_tallies(town.pool)
    await town.ask(live.id, "model", 20)
    await town.ask(direct.id, "model", 1)
    await town.end(done)
    for _ in range(4):
        total = await town.agrees()
        assert total("city_spent_dollars_total", purpose="deliberation") == 700
        assert total("city_spent_dollars_total", purpose="research") == 1321
        assert total("city_spent_dollars_total", purpose="compute") == 40_000
        assert total("lab_spent_dollars_total", lab="training") == 41_320
        assert total("lab_reserved_dollars", lab="training") == 2_000_000 - 20
        assert total("call_spent_dollars", call="thrift") == 42_020
        assert total("grant_spent_dollars", call="thrift", lab="training", grant="done") == 41_300
        assert total("grant_reserved_dollars", call="", lab="", grant="direct") == 2_000_000 - 1
        assert [total("model_tokens_total", type=kind) for kind in ("input", "cached", "output")] == [
            28,
            44,
            12,
        ]
        assert (total("gpu_seconds_total"), total("gpus"), total("call_pods")) == (80, 4, 1)
        assert (total("city_pods_dollars_per_hour"), total("city_unbilled_dollars")) == (7_200_000, 200_000)
        await readings.advance_tallies(town.pool)
        town.scraper = Scraper(town.world)  # as after a restart
    assert await town.pool.fetchval("select sum(amount) from tallies") == 42_021


async def test_an_entry_that_commits_late_is_not_passed_over(town):
    slow, quick = await town.run("slow"), await town.run("quick")
    async with town.pool.acquire() as db, db.transaction():
        await town.ask(slow.id, "model", 300, db)
        await town.ask(quick.id, "model", 4)
        for _ in range(3):
            await readings.advance_tallies(town.pool)
    for _ in range(3):
        assert (await town.agrees())("city_spent_dollars_total") == 304
        await readings.advance_tallies(town.pool)
    written = await town.pool.fetchval("select xmin from tally_mark")
    await readings.advance_tallies(town.pool)
    assert await town.pool.fetchval("select xmin from tally_mark") == written  # an idle city costs no writes


async def test_history_adds_no_series(town):
    counts = []
    for number in range(3):
        run = await town.run(f"grant-{number}", lab=f"deleted-{number}")
        await town.ask(run.id, "model", 10)
        await town.end(run)
        await town.pool.execute("update accounts set closed_at = closed_at - interval '16 minutes'")
        assert (await town.agrees())("grant_spent_dollars") is None
        counts.append(town.series)
    assert len(set(counts)) == 1


async def test_a_run_reports_its_gpus_through_the_gateway(town, database):
    run = await town.run("busy")
    (attempt,) = (await runs.load(town.pool, run.id)).attempts
    purse = (await ledger.purses(town.pool, run.id))["model"].id
    pool = await connect(database.url(GATEWAY_ROLE))
    async with pool, TestClient(TestServer(create_app(Settings(), pool))) as gateway:

        async def report(scope, *figures):
            token = await tokens.issue(town.pool, scope, purse, "large", run.id, attempt.id)
            body, headers = {"utilization": figures}, {"Authorization": f"Bearer {token}"}
            return (await gateway.post(GPUS_PATH, json=body, headers=headers)).status

        assert (await town.scrape())("grant_idle_gpus") is None
        assert await report("agent", 98, 2, 0) == 204  # one more than it pays for
        assert await report("agent", 101) == 400
        assert await report("sandbox", 100, 100) == 403
    total = await town.scrape()
    assert (total("grant_gpu_utilization_ratio", grant="busy"), total("grant_idle_gpus")) == (0.5, 1)
    await town.pool.execute("update attempts set gpus_reported_at = now() - interval '5 minutes'")
    assert (await town.scrape())("grant_idle_gpus") is None


async def test_the_audit_finds_a_balance_that_the_journal_does_not_explain(town):
    await town.scraper.audit()
    assert (await town.scrape())("ledger_faults") == 0
    await town.pool.execute("update accounts set spent = 1 where kind = 'purse'")
    await town.scraper.audit()
    assert (await town.scrape())("ledger_faults") == 0  # it rests
    town.scraper = Scraper(town.world)
    await town.scraper.audit()
    assert (await town.scrape())("ledger_faults") == 1


async def test_objects_are_counted_even_without_the_database(town):
    def condition(kind, reason):
        common = {"message": "", "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z"}
        return [{"type": kind, "status": "True", "reason": reason} | common]

    town.show("cities", the.city(), conditions=condition("Stalled", "LedgerBehind"))
    town.show("calls", the.call(), phase="Open", conditions=condition("Stalled", "BadAnswer"))
    town.show("grants", the.grant("grant", task="pebbles"))
    accepted = {"ruling": {"decision": "Accept", "reason": "Read it."}}
    for name, spec, score in (("accepted", accepted, 0.5), ("doubted", {}, 9)):
        result = {"normalized": score, "completion": 1, "improved": True}
        status = {"verdict": "SUSPICIOUS", "cleared": bool(spec), "result": result, "blockedRequests": 2}
        town.show(
            "runs", the.resource("ResearchRun", name, {"grant": "grant"} | spec), phase="Completed", **status
        )
    assert (await town.scrape())("ledger_up") == 1
    town.pool.terminate()
    total = await town.scrape()
    assert (total("ledger_up"), total("city_pool_dollars"), total("ledger_behind")) == (0, None, 1)
    assert total("call_state", call="thrift", state="Stalled", reason="BadAnswer") == 1
    assert (total("runs", phase="Completed"), total("runs", phase="Failed")) == (2, 0)
    assert total("verdicts", verdict="SUSPICIOUS", ruling="None") == 1
    assert (total("task_best_score", task="pebbles"), total("blocked_requests")) == (0.5, 4)
