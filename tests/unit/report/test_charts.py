from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.cli.verbs.report.charts import axis, calendar_axis, dollar_axis, duration_axis
from grantry.money.amounts import micros
from grantry.society.excerpts import around_the_line, bands, breakdown

quick = settings(derandomize=True, max_examples=150, deadline=None)


@quick
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=3))
def test_an_axis_holds_any_figures_in_order_with_a_few_different_labels(values):
    found = axis(values)
    labels = [label for _, label in found.ticks]
    assert 2 <= len(set(labels)) == len(labels) <= 8
    places = [found.at(each) for each in sorted(values)]
    assert places == sorted(places) and all(0 <= each <= 100 for each in places)


@quick
@given(st.integers(10**9, 2 * 10**9), st.floats(0, 9))
def test_any_stretch_of_time_has_a_few_marks_inside_it(start, power):
    found = calendar_axis(start, start + round(10**power))
    assert 1 <= len(found.ticks) <= 6 and all(found.low <= at <= found.high for at, _ in found.ticks)


def test_money_and_time_start_at_zero_and_have_round_labels():
    assert [label for _, label in dollar_axis([0.31]).ticks] == ["$0.00", "$0.10", "$0.20", "$0.30", "$0.40"]
    assert duration_axis([500, 840]).ticks == [(0, "0 min"), (300, "5 min"), (600, "10 min"), (900, "15 min")]


@quick
@given(st.integers(0, 60), st.integers(0, 60))
def test_an_excerpt_has_the_best_and_both_sides_of_the_line(funded, lost):
    ranks = range(1, funded + lost + 1)
    shown = around_the_line(ranks, funded, 20)
    assert shown == sorted(set(shown)) and len(shown) == min(len(ranks), 20)
    assert {1, funded, funded + 1} & set(ranks) <= set(shown)


@quick
@given(st.lists(st.integers(0, 10**12), max_size=20))
def test_a_breakdown_loses_no_micro_dollar(amounts):
    found = breakdown((str(at), None, amount) for at, amount in enumerate(amounts))
    assert sum(micros(each.amount) for each in found.shares) + micros(found.rest) == sum(amounts)


def test_the_lowest_and_highest_scores_have_a_band():
    assert bands([0, 4.99, 5, None, 100]) == [2, 1, *[0] * 17, 1]
