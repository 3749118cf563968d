"""Random edits, deletions, crashes and retries on PostgreSQL, checked against a tally kept outside it."""

import asyncio
import itertools
from collections import Counter
from contextlib import suppress

import asyncpg
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from grantry.lifecycle.pods import Ending
from grantry.lifecycle.runs import Finish
from grantry.money.accounts import available
from grantry.protocol.doors import token_digest
from grantry.society.decisions import Decision
from grantry.store import audit, calls, cities, errands, grants, holds, ledger, runs, tokens
from grantry.store.database import UNAVAILABLE, connect
from grantry.store.schema import SchemaTooNewError, migrate
from tests.support.launches import plan, snapshot

picks = st.integers(0, 1000)
amounts = st.integers(1, 400)
faults = st.sampled_from([None, None, None, "crash", "retry"])
REFUSALS = (ledger.ShortError, ledger.SuspendedError, asyncpg.UniqueViolationError)
PLAN = plan(pod={"seconds": 10, "hourly": 3600}, model_budget=40, inspector_budget=5)  # 75 in all
numbers = itertools.count()


class Ledger(RuleBasedStateMachine):
    def __init__(self, run, pool, seen):
        super().__init__()
        self.run, self.pool, self.seen, self.namespace = run, pool, seen, f"n{next(numbers)}"
        self.city = run(cities.find_or_open(pool, self.namespace, "city")).id
        self.spent, self.overruns, self.highest, self.flying, self.landed = 0, 0, 0, [], []

    def pick(self, choice, kind, condition="a.state <> 'Closed'"):
        where = f"a.path[1] = $1 and a.kind = any($2) and not a.retired and {condition}"
        found = self.run(ledger.select(self.pool, where, self.city, kind.split()))
        return found[choice % len(found)] if found else None

    def attempt(self, name, action, fault):
        """Runs a transaction; it may be killed before it commits, or run again afterwards."""

        async def once():
            async with ledger.locked(self.pool, self.city) as db:
                await action(db)
                if fault == "crash":
                    self.seen["crash"] += 1
                    await db.execute("select pg_terminate_backend(pg_backend_pid())")

        try:
            self.run(once())
        except (*REFUSALS, *UNAVAILABLE):
            return False
        if fault == "retry":
            with suppress(*REFUSALS):
                self.run(once())
        self.seen[name] += 1
        return True

    def govern(self, pool, may_run=True):
        self.limit, self.highest = pool, max(self.highest, pool)
        funds = self.run(cities.govern(self.pool, self.city, pool, lambda _: may_run))
        running = [each for each in funds.children if each.state == "Open"]
        assert not running or self.spent + sum(each.reserved for each in running) <= pool
        self.seen.update(each.state for each in funds.children)
        self.seen.update(f"errand {each.state}" for each in funds.children if each.kind == "errand")
        if any(each.kind == "errand" for each in running):  # it never runs in the place of other work
            assert all(each.state in ("Open", "Closed") or each.kind == "errand" for each in funds.children)

    @initialize()
    def found(self):
        self.govern(1000)
        self.open_grant("a", 300, None)
        self.open_call("a", 300, None)
        self.start_run(0, "a", None)
        self.begin_an_errands_round("a", 100, None)

    @rule(
        pool=st.sampled_from([0, 200, 500, 1000, 2000, 2000]),
        may_run=st.sampled_from([True, True, True, False]),
    )
    def edit_city(self, pool, may_run):
        self.govern(pool, may_run)
        self.call_a_model(pool, 5)

    @rule()
    def reconcile_city(self):
        self.govern(self.limit)

    @rule(name=st.sampled_from("abc"), budget=amounts, fault=faults)
    def open_call(self, name, budget, fault):
        self.attempt(
            "call", lambda db: calls.open_call(db, self.city, name, "uid", budget, budget // 5), fault
        )

    @rule(name=st.sampled_from("abc"), budget=amounts, fault=faults)
    def open_grant(self, name, budget, fault):
        self.attempt(
            "grant",
            lambda db: grants.open_grant(db, self.city, name, budget, snapshot(), published=True),
            fault,
        )

    @rule(name=st.sampled_from("ab"), amount=amounts, fault=faults)
    def begin_an_errands_round(self, name, amount, fault):
        async def action(db):
            await errands.open_round(db, self.namespace, await ledger.get(db, self.city), name, amount)

        before = self.run(errands.find(self.pool, self.namespace, "city", name))
        again = before and before.state == "Closed"
        if self.attempt("errand again" if again else "errand", action, fault) and (again or not before):
            assert self.run(errands.find(self.pool, self.namespace, "city", name)).unused == amount

    @rule(choice=picks, more=st.sampled_from([0, 1, 60]), fault=faults)
    def end_an_errands_round(self, choice, more, fault):
        if errand := self.pick(choice, "errand"):
            self.attempt("errand ends", lambda db: ledger.close(db, errand.id), fault)
            if more:
                self.begin_an_errands_round(errand.name.removeprefix("city/"), more, fault)

    @rule(choice=picks, costs=st.lists(st.integers(75, 150), min_size=1, max_size=2), fault=faults)
    def award(self, choice, costs, fault):
        async def action(db):
            decisions = {
                f"p{at}": Decision(phase="Funded", reason="", message="", cost=cost)
                for at, cost in enumerate(costs)
            }
            if await ledger.close(db, (await ledger.purses(db, call.id))[calls.DELIBERATION].id):
                await calls.award(
                    db, call.id, self.namespace, decisions, dict.fromkeys(decisions, snapshot()), set()
                )

        if call := self.pick(choice, "call"):
            self.attempt("award", action, fault)

    @rule(choice=picks, limit=amounts, fault=faults)
    def edit_budget(self, choice, limit, fault):
        if account := self.pick(choice, "call grant purse", "a.name not in ('compute', 'checks')"):
            change = ledger.resize_purse if account.kind == "purse" else ledger.raise_limit
            self.attempt("budget", lambda db: change(db, account.id, limit), fault)

    @rule(choice=picks, name=st.sampled_from("abcde"), fault=faults)
    def start_run(self, choice, name, fault):
        if grant := self.pick(choice, "grant", "true"):
            self.add_run(grant, name, fault)

    def add_run(self, grant, name, fault):
        async def action(db):
            await ledger.reopen(db, grant.id, grant.limit)
            await runs.open_run(db, grant.id, name, PLAN)

        self.attempt("reopen" if grant.state == "Closed" else "run", action, fault)

    @rule(choice=picks, seconds=st.integers(0, 14), fault=faults)
    def start_or_bill_a_pod(self, choice, seconds, fault):
        if not (run := self.pick(choice, "run")):
            return
        attempts = self.run(runs.load(self.pool, run.id)).attempts
        if not attempts or attempts[-1].ending:
            self.attempt("pod", lambda db: runs.begin_attempt(db, run, "agent", 10, 0), fault)
            return
        ending = Ending(cause="Exited", seconds=seconds)
        if self.attempt("bill", lambda db: runs.bill(db, run.id, PLAN, attempts[-1], ending), fault):
            before = sum(each.ending.seconds for each in attempts[:-1])
            self.spent += min(before + seconds, 10) - min(before, 10)

    @rule(choice=picks, most=st.integers(1, 50))
    def call_a_model(self, choice, most):
        if purse := self.pick(choice, "purse", "a.name in ('model', 'deliberation')"):
            token = self.run(tokens.issue(self.pool, "agent", purse.id, "default"))
            request = holds.HoldRequest(str(next(numbers)), purse.id, token_digest(token), 1, most)
            ((outcome, amount),) = self.run(holds.trade(self.pool, 1, requests=[request]))
            self.seen[outcome] += 1
            if outcome == "held":
                assert purse.state == "Open"
                self.flying.append((request, amount))

    @rule(choice=picks, share=st.sampled_from([0, 0.5, 1, 1.5, None]))
    def settle(self, choice, share):
        """With the real usage, which may pass the hold, or with none because the gateway died."""
        if self.flying:
            request, amount = self.flying.pop(choice % len(self.flying))
            cost = None if share is None else int(amount * share)
            self.landed.append(holds.Settlement(request.id, request.purse_id, "model", cost, "{}"))
            self.run(holds.trade(self.pool, 1, self.landed[-1:]))
            self.spent += amount if cost is None else cost
            self.overruns += max((cost or 0) - amount, 0)

    @rule()
    def resend_settlements(self):
        self.run(holds.trade(self.pool, 1, self.landed))

    @rule(choice=picks, delete=st.booleans(), fault=faults)
    def end(self, choice, delete, fault):
        async def action(db):
            if account.kind == "run":
                closed = await runs.finish(db, account.id, Finish(phase="Completed", stop_reason="Finished"))
            else:
                closed = await ledger.close(db, account.id)
            if closed and delete:
                await ledger.retire(db, account.id)

        idle = "not exists (select from attempts where run_id = a.id and ended_at is null)"
        if account := self.pick(choice, "call grant run", idle):
            self.attempt("delete" if delete else "close", action, fault)

    @rule(choice=picks, fault=faults)
    def settle_a_grant_and_add_a_run(self, choice, fault):
        async def action(db):
            for run in await ledger.children(db, grant.id):
                if all(each.ending for each in (await runs.load(db, run.id)).attempts):
                    await ledger.close(db, run.id)
            if await ledger.close(db, grant.id) and grant.parent_id != self.city:
                await ledger.close(db, grant.parent_id)

        if grant := self.pick(choice, "grant"):
            self.attempt("close", action, None)
            self.add_run(self.run(ledger.get(self.pool, grant.id)), f"r{next(numbers)}", fault)

    @invariant()
    def credit_is_conserved(self):
        assert self.run(audit.faults(self.pool, self.city)) == []
        funds, children = (self.run(read(self.pool, self.city)) for read in (ledger.balance, ledger.children))
        assert funds.available == available(self.limit, children)
        assert (
            funds.account.spent
            == sum(each.spent for each in children)
            == self.spent
            == sum(self.run(audit.spending_by_kind(self.pool, self.city)).values())
        )
        assert sum(each.held for each in children) == sum(amount for _, amount in self.flying)
        assert funds.available + funds.reserved + self.spent == self.limit
        assert self.spent + funds.reserved <= self.highest + self.overruns


def test_the_ledger_keeps_its_identity(database):
    seen = Counter()
    with asyncio.Runner() as loop:
        pool = loop.run(connect(database.url()))
        loop.run(migrate(pool))
        how = settings(
            derandomize=True,
            max_examples=50,
            stateful_step_count=60,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        run_state_machine_as_test(lambda: Ledger(loop.run, pool, seen), settings=how)
        pool.terminate()
    paths = {
        "crash",
        "award",
        "budget",
        "reopen",
        "bill",
        "delete",
        "held",
        "suspended",
        "Stopping",
        "Suspended",
        "errand again",
        "errand Stopping",
        "errand Suspended",
    }
    assert paths <= seen.keys()


async def funded_call(pool):
    city = await cities.find_or_open(pool, "home", "city")
    await cities.govern(pool, city.id, 100, lambda _: True)
    async with ledger.locked(pool, city.id) as db:
        return city, await calls.open_call(db, city.id, "call", "uid", 50, 10)


async def test_requests_that_race_for_the_last_credit_do_not_both_get_it(pool):
    city, _ = await funded_call(pool)

    async def request(name):
        async with ledger.locked(pool, city.id) as db:
            await calls.open_call(db, city.id, name, "uid", 20, 1)

    outcomes = await asyncio.gather(*map(request, "abcdefgh"), return_exceptions=True)
    assert Counter(type(each) for each in outcomes) == {type(None): 2, ledger.ShortError: 6}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("spent = 1 where kind = 'purse'", "spending that differs from the journal"),
        ("spent = 11 where kind = 'purse'", "spent past its limit"),
        ("held = 1 where kind = 'purse'", "holds more or less"),
        ("credit_limit = 60 where kind = 'purse'", "given out more than its limit"),
        ("credit_limit = 1000 where kind = 'city'", "limit that differs from the journal"),
        ("state = 'Closed' where kind = 'call'", "closed with work still open"),
    ],
)
async def test_the_audit_finds_damage(pool, damage, words):
    city, _ = await funded_call(pool)
    await pool.execute(f"update accounts set {damage}")
    assert words in " ".join(await audit.faults(pool, city.id))


async def test_the_journal_cannot_be_rewritten(pool):
    for statement in ("update journal set amount = 0", "delete from journal", "truncate journal"):
        with pytest.raises(asyncpg.RaiseError, match="append-only"):
            await pool.execute(statement)


async def test_migrating_twice_changes_nothing_and_a_later_schema_is_refused(pool):
    city, _ = await funded_call(pool)
    await asyncio.gather(migrate(pool), migrate(pool))
    assert (await ledger.get(pool, city.id)).limit == 100
    await pool.execute("insert into migrations (name) values ('999_future.sql')")
    with pytest.raises(SchemaTooNewError, match="999_future"):
        await migrate(pool)
