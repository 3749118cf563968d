import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.api.task import Metric, Subtask
from grantry.scoring.results import bad_paths, score

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
finite = st.floats(allow_nan=False, allow_infinity=False)
positive = st.floats(min_value=0, exclude_min=True, allow_infinity=False)
moderate = st.floats(min_value=1e-6, max_value=1e6)
goals = st.sampled_from(["Maximize", "Minimize"])
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)


def metric(path, baseline=0.5, reference=1.0, goal="Maximize"):
    return Metric(name=path, path=path, baseline=baseline, reference=reference, goal=goal)


def primary(*metrics):
    return [Subtask(name="main", primary=True, metrics=list(metrics))]


def test_researchgyms_time_series_result_is_reproduced():
    tasks = primary(metric("average", 0.448, 0.463), metric("zeros", 0.573, 0.602))
    tasks += [Subtask(name=f"other-{n}", metrics=[Metric(name="m", path=f"other[{n}]")]) for n in range(6)]
    result = score(tasks, {"average": 0.589, "zeros": 0.525, "other": [1, 1, 1, 1]})
    assert round(result.normalized, 4) == 1.0721
    assert result.completion == pytest.approx(5 / 7)
    assert result.improved  # although `zeros` is below its baseline


def test_researchgyms_retrieval_result_is_a_mean_of_ratios():
    tasks = primary(metric("i2t", 60.65, 63.35), metric("t2i", 69.9, 70.30))
    result = score(tasks, {"i2t": 58.95, "t2i": 70.00})
    assert (round(result.normalized, 4), result.improved) == (0.9631, False)


@pytest.mark.parametrize("goal", ["Maximize", "Minimize"])
@pytest.mark.parametrize("value", [None, "0.9", True, False, math.nan, math.inf, -math.inf, [1], {}, 10**400])
def test_what_is_not_a_finite_number_earns_nothing(value, goal):
    result = score(primary(metric("a", goal=goal), metric("b")), {"a": value, "b": 9})
    assert (result.normalized, result.completion, result.improved) == (4.5, 0, False)
    assert [each.value for each in result.metrics] == [None, 9]


@pytest.mark.parametrize(
    ("goal", "value", "normalized", "improved"),
    [
        ("Minimize", 1, 2, True),
        ("Minimize", 4, 0.5, False),
        ("Minimize", 0, 1, True),
        ("Maximize", 4, 2, False),
        ("Maximize", 5, 2.5, True),
        ("Maximize", -5, 0, False),
    ],
)
def test_goals(goal, value, normalized, improved):
    result = score(primary(metric("a", 4, 2, goal)), {"a": value})
    assert (result.normalized, result.improved, result.completion) == (normalized, improved, 1)


@pytest.mark.parametrize(("baseline", "value", "improved"), [(0, 0.1, True), (-9, -5, True), (-5, -9, False)])
def test_baselines_at_or_below_zero(baseline, value, improved):
    assert score(primary(metric("a", baseline)), {"a": value}).improved == improved


@seeded
@given(anything, finite, positive, goals, st.sampled_from(["a", "a.b", "avg(a)", "ceil(a)", "max(*)", "@"]))
def test_any_output_gives_a_finite_result(output, baseline, reference, goal, path):
    both = primary(metric(path, baseline, reference, goal), metric("b", baseline, reference, goal))
    result = score(both, output)
    assert 0 <= result.normalized < math.inf
    assert result.completion in (0, 1)


@seeded
@given(finite, finite, finite, positive, goals)
def test_extreme_numbers_give_a_finite_result(a, b, baseline, reference, goal):
    both = primary(metric("a", baseline, reference, goal), metric("b", baseline, reference, goal))
    assert 0 <= score(both, {"a": a, "b": b}).normalized < math.inf


@seeded
@given(moderate, moderate, moderate, goals)
def test_a_better_value_never_scores_less_and_the_reference_scores_one(one, other, reference, goal):
    tasks = primary(metric("a", one, reference, goal))
    worse, better = sorted([one, other], reverse=goal == "Minimize")
    assert score(tasks, {"a": better}).normalized >= score(tasks, {"a": worse}).normalized
    assert score(tasks, {"a": reference}).normalized == 1
    assert score(tasks, {"a": other}).improved == (other == better != worse)


@seeded
@given(finite, finite, goals)
def test_holding_a_result_back_never_pays(a, b, goal):
    tasks = primary(metric("a", goal=goal), metric("b", goal=goal))
    assert score(tasks, {"a": a}).normalized <= score(tasks, {"a": a, "b": b}).normalized


@pytest.mark.parametrize("path", ["split-5.accuracy", "a[", "a..b", " ", "mean(a)", "a.max(b, c)", "(" * 500])
def test_a_bad_path_is_described_and_earns_nothing(path):
    tasks = primary(Metric(name="accuracy", path=path, baseline=0, reference=1))
    [problem] = bad_paths(tasks)
    assert "metric accuracy in sub-task main" in problem
    assert score(tasks, {"a": {"b": [1]}}).normalized == 0


def test_good_paths_pass():
    paths = ['"split-5".accuracy', "rows[?name=='x'].value | [0]", "avg(a[1:3])", "not_null(a, b, `0`)"]
    assert bad_paths(primary(*map(metric, paths))) == []
