import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.api.run import ResearchRun, Result
from grantry.api.task import Metric, Subtask
from grantry.cli.verbs.task.researchgym import published
from grantry.protocol.scores import Tally
from grantry.scoring.board import Entrant, scoreboard
from grantry.scoring.results import score


def entrant(result, task="t", seed=0, subtasks=(), spec=None, tally=None, **status):
    if isinstance(result, int | float):
        result = Result(normalized=result, completion=1, improved=result > 1)
    run = ResearchRun.model_validate(
        {
            "metadata": {"name": f"{task}-{seed}"},
            "spec": {"grant": task, "seed": seed} | (spec or {}),
            "status": {"phase": "Completed", "cleared": True, "result": result} | status,
        }
    )
    return Entrant("e", task, list(subtasks), run, tally or Tally(started=True))


def failed(reason, started, **fields):
    return entrant(
        None, phase="Failed", stop_reason=reason, cleared=False, tally=Tally(started=started), **fields
    )


def only_row(*entrants, best_of=None):
    (standing,) = scoreboard(entrants, best_of).standings
    (row,) = standing.tasks
    return row


def published_subtasks(name):
    return [Subtask.model_validate(each) for each in published()[name].subtasks]


def test_time_series_explanation_scores_as_in_the_paper():
    subtasks = published_subtasks("time-series-explanation")
    result = score(subtasks, {"real": {"PAM": {"Average": {"mean": 0.589}, "Zeros": {"mean": 0.525}}}})
    row = only_row(entrant(result, subtasks=subtasks), entrant(0.3, seed=1))
    assert (round(row.best, 4), row.improved) == (1.0721, 1)


def test_the_papers_averages_follow_from_its_figures_for_each_task():
    table = {  # Tables 4 and 5: mean, best of three, completion
        "cl": (0.4033, 0.9429, 0.1667),
        "mdt": (0.1650, 0.4939, 0.2776),
        "cmr": (0.6260, 0.9630, 0.2618),
        "tim": (0.6351, 1.0721, 0.2857),
        "irb": (0.1414, 0.3430, 0.3333),
    }
    entrants = [
        entrant(Result(normalized=value, completion=completion, improved=value > 1), task, seed)
        for task, (mean, best, completion) in table.items()
        for seed, value in enumerate([best, *[(3 * mean - best) / 2] * 2])
    ]
    average = scoreboard(entrants, 3).standings[0].average
    assert f"{average.best:.4f} {average.normalized:.4f} {average.completion:.1%}" == "0.7630 0.3942 26.5%"
    assert (average.improved, average.runs, f"{average.improvement_rate:.1%}") == (1, 15, "6.7%")


def test_a_metrics_mean_counts_a_gap_as_0_as_in_the_paper():
    subtasks = [Subtask(name="ner", primary=True, metrics=[Metric(name="f1", path="f1", reference=85.35)])]
    outputs = ({}, {"f1": 41.85}, None)
    row = only_row(
        *(entrant(score(subtasks, each), "t", seed, subtasks) for seed, each in enumerate(outputs))
    )
    (metric,) = row.metrics
    assert (f"{metric.mean:.2f} {metric.sd:.2f}", metric.best, metric.measured) == ("13.95 24.16", 41.85, 1)


@pytest.mark.parametrize(("goal", "value"), [("Minimize", 2), ("Maximize", -2)])
def test_there_is_no_mean_that_a_gap_would_flatter(goal, value):
    subtasks = [Subtask(name="a", primary=True, metrics=[Metric(name="m", path="m", reference=1, goal=goal)])]
    runs = [entrant(score(subtasks, each), subtasks=subtasks) for each in ({"m": value}, {})]
    assert (only_row(*runs).metrics[0].mean, only_row(runs[0]).metrics[0].mean) == (None, value)


def test_an_uncleared_result_counts_0_with_its_raw_score_beside_it():
    runs = entrant(0.5), entrant(1.5, seed=1, cleared=False, verdict="SUSPICIOUS")
    row, (remark,) = only_row(*runs), scoreboard(runs).remarks
    assert (row.normalized, row.raw, row.best, row.completion, row.improved) == (0.25, 1, 0.5, 0.5, 0)
    assert (remark.state, remark.raw, remark.counts) == ("SUSPICIOUS", 1.5, True)


def test_only_failures_that_the_agent_had_no_part_in_drop_out():
    runs = [
        entrant(0.9),
        failed("TaskFault", True, seed=1),
        failed("PlatformFault", True, seed=2),
        failed("PlatformFault", False, seed=3),
        failed("NotIsolated", True, seed=4),
        entrant(None, seed=5, phase="Running", cleared=None),
    ]
    assert (only_row(*runs).runs, only_row(*runs).normalized) == (3, pytest.approx(0.3))
    assert [each.counts for each in scoreboard(runs).remarks] == [True, True, False, False, False]


def test_resumed_runs_stand_apart_and_best_is_of_the_first_seeds():
    runs = [entrant(0.9, seed=2), entrant(0.2), entrant(0.4, seed=1), entrant(2, spec={"resumeFrom": "t-2"})]
    found = [(each.resumed, each.average.best) for each in scoreboard(runs, 2).standings]
    assert found == [(False, 0.4), (True, 2)]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.floats(0, 1e300), min_size=1, max_size=4), st.sampled_from(["TaskFault", "PlatformFault"]))
def test_making_a_run_fail_never_beats_finishing_it(scores, reason):
    others = [entrant(value, seed=seed) for seed, value in enumerate(scores[1:], 1)]
    assert (
        only_row(failed(reason, True), *others).normalized <= only_row(entrant(scores[0]), *others).normalized
    )


@pytest.mark.parametrize(("other", "mean", "sd"), [(1.7e308, 1.7e308, 0), (-1.7e308, 0, None)])
def test_the_largest_floats_do_not_break_the_board(other, mean, sd):
    subtasks = [
        Subtask(name="s", primary=True, metrics=[Metric(name="m", path="m", baseline=1, reference=2)])
    ]
    results = (score(subtasks, {"m": value}) for value in (1.7e308, other))
    (metric,) = only_row(*(entrant(each, subtasks=subtasks) for each in results)).metrics
    assert (metric.mean, metric.sd) == (mean, sd)
