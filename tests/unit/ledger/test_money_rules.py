from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import reduce
from operator import add

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grantry.api.city import CityModels
from grantry.api.fields import MAX_DOLLARS
from grantry.api.grant import RunTemplate
from grantry.api.settings import GpuType, Settings
from grantry.api.work import Environment, Limits
from grantry.money.accounts import Account, available
from grantry.money.amounts import dollars, micros, printed
from grantry.money.prices import UnknownGpuTypeError, compute_cost, plan_run, price_list, purses, run_cost
from grantry.money.suspension import next_states, pool_under_cap, room_after
from tests.support.launches import snapshot

quick = settings(derandomize=True, max_examples=200, deadline=None)
amounts = st.integers(0, 60)
GPUS = {"gpu_types": {"a100": GpuType(price_per_hour=2)}, "default_gpu_type": "a100"}


@quick
@given(st.integers(-MAX_DOLLARS * 10**6, MAX_DOLLARS * 10**6))
def test_every_amount_survives_the_api_and_printing(amount):
    assert micros(dollars(amount)) == amount
    assert Decimal(printed(amount).replace("$", "").replace(",", "")) * 10**6 == amount


@quick
@given(st.lists(st.integers(-(10**10), 10**10), max_size=20))
@example([100_000, 700_000])
def test_dollars_that_were_added_as_floats_lose_no_micro_dollar(parts):
    assert micros(reduce(add, map(dollars, parts), 0.0)) == sum(parts)


def test_amounts_are_read_as_typed_and_printed_for_people():
    assert [micros(each) for each in (0.1, 4.35, 1e-7, 1000)] == [100_000, 4_350_000, 0, 10**9]
    assert [printed(each) for each in (1_234_567_890_000, 125, 0, -500_000)] == [
        "$1,234,567.89",
        "$0.000125",
        "$0.00",
        "-$0.50",
    ]


def test_a_run_costs_its_time_its_model_budget_its_setup_and_its_checks():
    limits = Limits(gpus=2, cpus=4, memory="16Gi", duration="2h", model_budget=5)
    work = snapshot(environment=Environment(setup="make", setup_timeout="30m"), **GPUS)
    plan = plan_run(RunTemplate(limits=limits), work, CityModels(), Settings())
    assert purses(plan) == {
        "compute": micros(2.5 * 4.24),  # two GPUs at $2, four cores at $0.04, 16 GiB at $0.005
        "model": micros(5),
        "checks": micros(0.0165),  # 12 and 10 minutes of a core and a GiB
        "inspection": micros(0.5),
    }


def test_the_price_list_that_investigators_see_adds_up_to_what_they_are_charged():
    work = snapshot(**GPUS)
    prices = price_list(work, Settings())
    plan = plan_run(
        RunTemplate(limits=Limits(gpus=3, duration="2h", model_budget=1)), work, CityModels(), Settings()
    )
    assert run_cost(plan) == 2 * (3 * prices.gpu_hour + prices.machine_hour) + prices.fixed + micros(1)


def test_an_unknown_gpu_type_is_named():
    with pytest.raises(UnknownGpuTypeError, match=r"'abacus'.*a100"):
        plan_run(
            RunTemplate(limits=Limits(gpus=1, gpu_type="abacus")), snapshot(**GPUS), CityModels(), Settings()
        )


@quick
@given(st.integers(0, 10**9), st.integers(0, 10**7))
def test_compute_rounds_up_by_less_than_a_micro_dollar(hourly, seconds):
    assert 0 <= compute_cost(hourly, seconds) * 3600 - hourly * seconds < 3600


def account(number, limit, spent=0, state="Open", held=0):
    return Account(number, [0, number], "call", str(number), state, limit, spent, held, datetime.now(UTC))


@st.composite
def commitments(draw):
    states = draw(st.lists(st.sampled_from(["Open", "Stopping", "Suspended", "Closed"]), max_size=6))
    limits = [draw(amounts) for _ in states]
    return [
        account(at, limit, draw(st.integers(0, limit)), state)
        for at, (limit, state) in enumerate(zip(limits, states, strict=True))
    ]


def governed(pool, accounts, allowed, busy=()):
    changes = next_states(pool, accounts, allowed, busy)
    return [replace(each, state=changes.get(each.id, each.state)) for each in accounts]


@quick
@given(st.integers(0, 200), commitments(), st.sets(st.integers(0, 5)), st.sets(st.integers(0, 5)))
def test_what_stays_open_fits_the_pool_and_the_rule_comes_to_rest(pool, accounts, allowed, busy):
    after = governed(pool, accounts, allowed, busy)
    running = [each for each in after if each.state == "Open"]
    assert {each.id for each in running} <= allowed
    assert not running or sum(each.spent for each in after) + sum(each.unused for each in running) <= pool
    assert not any(each.state == "Suspended" and each.id in busy for each in after)
    assert [each.state == "Closed" for each in after] == [each.state == "Closed" for each in accounts]
    if any(
        old.state == "Suspended" and new.state == "Open" for old, new in zip(accounts, after, strict=True)
    ):
        assert available(pool, after) >= 0

    rested = governed(pool, governed(pool, after, allowed), allowed)
    assert not next_states(pool, rested, allowed, ())
    assert available(pool, rested) >= 0 or all(each.reserved == 0 for each in rested)


def test_the_newest_are_suspended_first_and_the_oldest_resume_first():
    accounts, everyone = [account(0, 10), account(1, 30), account(2, 5)], range(3)
    assert next_states(44, accounts, everyone, ()) == {2: "Stopping"}
    assert next_states(39, accounts, everyone, ()) == {1: "Stopping", 2: "Stopping"}
    stopped = [replace(each, state="Suspended") for each in accounts]
    assert next_states(39, stopped, everyone, ()) == {0: "Open"}
    assert next_states(40, stopped, everyone, ()) == {0: "Open", 1: "Open"}


def test_credit_is_not_released_while_a_model_call_is_in_flight():
    assert next_states(0, [account(0, 10, state="Stopping", held=1)], (), ()) == {}


def test_earlier_requests_go_first_only_if_they_fit():
    assert room_after(10, [50, 4, 7, 1]) == 5


@quick
@given(st.lists(amounts, max_size=5), amounts)
def test_a_tenants_pools_never_add_up_to_more_than_its_cap(pools, cap):
    assert sum(pool_under_cap(pool, cap, pools[:at]) for at, pool in enumerate(pools)) == min(cap, sum(pools))
