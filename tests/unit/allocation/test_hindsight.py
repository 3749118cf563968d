"""Rescoring and measures, against figures worked out by other means."""

import numpy as np
import pytest

from grantry.api.proposal import Answer
from grantry.api.review import Judge, Rescore, Review
from grantry.cli.errors import PluginError
from grantry.cli.verbs.rescore.panels import as_patch, panel_in_file, panel_in_paper
from grantry.protocol.measures import CallOutcome, Project, RunOutcome
from grantry.society.measures import city_measures
from grantry.society.rescoring import contenders, rescored
from grantry.society.statistics import effective_number, spearman
from tests.support.hearings import hear, scoring, submission

PANEL = "judges:\n- {name: kind, question: 'Is it kind?'}\n"
KIND = Rescore(judges=[Judge(name="kind", question="Is it kind?")])
SCORES = {
    "a": {"method": 90, "value": 80, "boldness": 50, "kind": 10},
    "b": {"method": 70, "value": 70, "boldness": 50, "kind": 60},
    "c": {"method": 50, "value": 60, "boldness": 50, "kind": 95},
}


def rescore(asked, **terms):
    offered = [*map(submission, SCORES), submission("dear", dollars=9)]
    heard = hear(offered, SCORES, 2, max_grant=5, **terms)
    return rescored(contenders(offered, heard.decisions), heard.rules, asked, scoring(SCORES))


def test_the_same_panel_replays_the_award_with_its_lottery_and_its_mayor():
    for seed in "abcdef":
        mayor = [{"proposal": "c", "score": 80}]
        found = rescore(
            Rescore(judges=Review().judges), review={"lottery_band": 50}, seed=seed, mayor_reviews=mayor
        )
        assert all(each.rescored == each.awarded for each in found.proposals)
        assert found.new_panel == found.awarding_panel and found.agreement == 1


def test_another_panel_shows_another_ranking_and_each_judges_habits():
    found = rescore(KIND)
    assert [(each.proposal, each.awarded.outcome, each.rescored.outcome) for each in found.proposals] == [
        ("c", "OutOfBudget", "Funded"),
        ("b", "Funded", "Funded"),
        ("a", "Funded", "BelowMinimum"),
    ]
    habits = [(each.mean, each.spread, each.agreement) for each in found.awarding_panel]
    assert habits == [(70, 20, 1), (70, 10, 1), (50, 0, None)]
    assert found.agreement == -1 and found.new_panel[0].agreement is None
    baseline = rescore(KIND, form="Planner")
    assert baseline.agreement is None and not baseline.awarding_panel and len(baseline.proposals) == 3


def test_spearman_averages_tied_ranks_and_is_undefined_for_few_or_equal_numbers():
    by_ranks = np.corrcoef([1, 2.5, 2.5, 4], [2, 1, 3, 4])[0, 1]
    assert spearman([(1, 20), (5, 10), (5, 30), (900, 40)]) == pytest.approx(by_ranks, abs=1e-4)
    assert spearman([(1, 1), (2, 2)]) is spearman([(1, 0), (2, 0), (3, 0)]) is None


def test_the_effective_number_is_that_of_all_pairs():
    items = ["abc", "bcd", "x", "abc"]
    cosines = [len(set(a) & set(b)) / (len(a) * len(b)) ** 0.5 for a in items for b in items]
    assert effective_number(items) == pytest.approx(1 / np.mean(cosines), abs=1e-4)
    assert [effective_number(each) for each in ([], ["ab", "ab"], ["ab", "cd", "e"])] == [None, 1, 3]


def test_only_results_that_stand_count_and_a_running_call_does_not_count_for_its_form():
    def project(title, score, role="Maverick", **run):
        usual = {"name": title, "cleared": True, "outcome": "Positive", "improved": True}
        return Project(
            name=title, role=role, proposal=Answer(title=title), score=score, runs=[RunOutcome(**usual | run)]
        )

    projects = [
        project("gain", 90, normalized=0.9, review=10),
        project("loss", 80, normalized=0.3, review=20, improved=False, outcome="Negative"),
        project("cheat", 70, "Follower", normalized=5, review=30, cleared=None),
        project("fluke", 70, "Follower", normalized=2, standing="Refuted"),
    ]
    done = CallOutcome(
        name="a", form="Society", completed=True, spent=4_000_000, proposed=9, projects=projects
    )
    running = CallOutcome(name="b", form="Society", completed=False, spent=0, proposed=0, projects=[])
    found = city_measures([done, running])
    (society,), (_, empty) = found.forms, found.calls
    assert (society.calls, society.topics, society.roles) == (1, 4, 2)
    assert (society.results_per_dollar, society.improvements_per_dollar) == (0.5, 0.25)
    assert society.mean_result == pytest.approx(0.3)
    assert [(each.pairs, each.rho) for each in (society.score_and_result, society.score_and_review)] == [
        (4, 1),
        (3, -1),
    ]
    assert empty.topics is empty.score_and_result.rho is empty.results_per_dollar is None


@pytest.mark.parametrize(
    "data",
    [
        PANEL.encode(),
        ("\n" + PANEL).replace("\n", "\r\n").encode("utf-8-sig"),
        PANEL.encode("utf-16"),
        as_patch(KIND).encode(),
        f"kind: Lab\nspec: {{}}\n---\nkind: City\n{as_patch(KIND)}".encode(),
    ],
)
def test_a_panel_is_read_however_it_was_saved(data):
    assert panel_in_file("panel.yaml", data) == KIND


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "has 0 lists"),
        (b"judges: [", "not YAML"),
        (PANEL.replace("}", ", wieght: 2}").encode(), "wieght"),
    ],
)
def test_a_bad_panel_is_refused_with_the_cause(data, cause):
    with pytest.raises((PluginError, ValueError), match=cause):
        panel_in_file("panel.yaml", data)


def test_a_paper_gives_only_its_last_panels_words():
    greedy = PANEL.replace("}", ", model: dearest}") + "minimumScore: 0\n"
    blocks = [
        ("yaml", PANEL.replace("kind", "old")),
        ("python", "judges = ["),
        ("", greedy),
        ("yaml", "a: [\n"),
    ]
    assert panel_in_paper("p", "".join(f"Then:\n```{kind}\n{text}\n```\n" for kind, text in blocks)) == KIND
    with pytest.raises(PluginError, match="no fenced YAML block"):
        panel_in_paper("p", PANEL)
