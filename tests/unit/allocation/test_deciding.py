"""From answers to an award, under each form and each guard against inflation."""

from collections import Counter
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.api.review import Review, Triage
from grantry.lifecycle.panel import judges_awaited
from grantry.money.amounts import micros
from grantry.society.decisions import Decision, Rules, as_funded, decide
from grantry.society.duplicates import jaccard
from tests.support.hearings import cost_of, hear, submission

SAME = "Train narrow first, widen halfway, compare against one baseline under equal budgets"
NEARLY = "train NARROW first; widen halfway, and compare against one baseline under matched budgets."
TEXTS = [None, SAME, NEARLY, NEARLY.replace("first", "early"), "Drop every second layer"]


@st.composite
def calls(draw):
    random = draw(st.randoms(use_true_random=True))  # seeded by hypothesis, and far quicker than its draws
    offered = [
        submission(
            f"p{at}",
            random.choice(TEXTS),
            lab=random.choice("abc"),
            dollars=random.choice([0.75, 1, 2.5, 9]),
            verifies=random.choice([None, None, "paper"]),
        )
        for at in range(random.randint(0, 12))
    ]
    judges = ("method", "value", "boldness", "triage")
    scores = {each.name: {judge: random.choice([30, 60, 65, 90]) for judge in judges} for each in offered}
    terms = {
        "budget": random.choice([0, 1, 3.3, 7, 30]),
        "form": random.choice(["Society", "Society", "Planner", "Swarm"]),
        "seed": str(random.random()),
        "max_grant": random.choice([None, 2.5]),
        "max_proposals_per_lab": random.choice([None, 2]),
        "handicaps": {each.applicant: 5 for each in offered if random.random() < 0.3},
        "plan": [str(each.applicant) for each in random.sample(offered, len(offered))],
        "review": {"lottery_band": random.choice([0, 10]), "triage": random.choice([None, Triage(keep=3)])},
    }
    return offered, scores, terms, random


@settings(derandomize=True, max_examples=300, deadline=None)
@given(calls())
def test_every_form_fits_its_budget_ignores_arrival_and_replays_from_its_seed(call):
    offered, scores, terms, random = call
    heard = hear(offered, scores, **terms)
    funded = {each: found for each in offered if (found := heard.decisions[each.name]).phase == "Funded"}

    assert {each.phase for each in heard.decisions.values()} <= {"Funded", "Rejected"}
    assert sum(each.cost for each in funded.values()) <= micros(terms["budget"])
    for each, decision in funded.items():
        assert cost_of(as_funded(each, decision).limits) <= decision.cost <= micros(terms["max_grant"] or 30)
    if terms["form"] == "Swarm":
        assert len({each.cost for each in funded.values()}) <= 1
    if terms["form"] == "Society":
        originals = [each.words for each in funded if not each.answer.verifies]
        assert all(jaccard(*pair) < 0.7 for pair in combinations(originals, 2))
        most = terms["max_proposals_per_lab"] or 12
        assert all(count <= most for count in Counter(each.applicant.lab for each in funded).values())
        assert (
            not terms["review"]["triage"] or sum(bool(each.reviews) for each in heard.decisions.values()) <= 3
        )

    assert hear(random.sample(offered, len(offered)), scores, **terms) == heard
    kept = {name: Decision.model_validate(each.to_json()) for name, each in heard.standings.items()}
    assert decide(offered, kept, Rules.model_validate(heard.rules.to_json()), cost_of) == heard.decisions


def test_the_same_work_is_flagged_and_funded_once_unless_it_is_a_replication():
    offered = [
        submission("a", NEARLY),
        submission("b", SAME),
        submission("c", SAME, verifies="x"),
        submission("d"),
    ]
    heard = hear(offered, {"a": 70, "b": 80, "c": 60, "d": 55})
    assert heard.reasons == {"a": "Duplicate", "b": "Funded", "c": "Funded", "d": "Funded"}
    assert [each.resembles for each in heard.standings.values()] == ["b", "a", None, None]
    assert "b was funded for nearly the same work" in heard.decisions["a"].message
    assert (
        hear(offered, dict.fromkeys("abcd", 70), review={"duplicate_similarity": 1}).reasons["a"] == "Funded"
    )


def test_a_copy_is_funded_if_the_better_one_does_not_fit():
    offered = [submission("a", SAME, dollars=9), submission("b", SAME)]
    assert hear(offered, {"a": 90, "b": 60}, 2).reasons == {"a": "OutOfBudget", "b": "Funded"}


def test_triage_waits_for_every_score_and_passes_different_work_and_what_the_mayor_backs():
    offered = [submission("a", SAME), submission("b", NEARLY), *map(submission, "cde")]
    review = {"triage": Triage(keep=2)}
    scores = {name: {"triage": 90 - at} for at, name in enumerate("abcd")}

    def awaited(heard):
        found = {name: judges_awaited(each, Review(**review)) for name, each in heard.standings.items()}
        return {name: [judge.name for judge in judges] for name, judges in found.items() if judges}

    assert awaited(hear(offered, scores, review=review)) == {"e": ["triage"]}
    scores["e"] = {"triage": 1}
    heard = hear(offered, scores, review=review, mayor_reviews=[{"proposal": "e", "score": 99}])
    assert awaited(heard) == {name: ["method", "value", "boldness"] for name in "ace"}
    assert heard.reasons["b"] == heard.reasons["d"] == "TriagedOut"
    assert heard.decisions["b"].message == "Ranked 2 of 5 in triage: a went on with nearly the same work."
    assert heard.decisions["d"].triage.score == 87
    assert "triage" not in awaited(hear(offered[:2], {}, review=review))["a"]


def test_recent_proposals_cost_their_author_a_grant_but_not_the_panels_score():
    eager, patient = offered = [submission("eager"), submission("patient")]
    heard = hear(offered, {"eager": 60, "patient": 56}, 1, handicaps={eager.applicant: 5})
    assert heard.reasons == {"eager": "OutOfBudget", "patient": "Funded"}
    assert (heard.decisions["eager"].score, heard.decisions["eager"].handicap) == (60, 5)
    lost = hear([patient], {"patient": 56}, handicaps={patient.applicant: 10}).decisions["patient"]
    assert lost.message == "Scored 46 after application costs of 10; the minimum is 50."


def test_a_bad_citation_is_refused_under_every_form():
    for form in ("Society", "Planner", "Swarm"):
        assert hear([submission("a")], {"a": 99}, form=form, bad={"a": "No."}).reasons == {"a": "BadCitation"}


def test_a_planner_is_funded_in_its_own_order_unreviewed():
    offered = [submission(name, SAME) for name in "abc"]
    heard = hear(offered, {}, 2, form="Planner", plan=["lab-c/c", "lab-a/a", "lab-b/b"])
    assert heard.reasons == {"a": "Funded", "b": "OutOfBudget", "c": "Funded"}


def test_a_swarm_cuts_a_dear_proposal_to_its_share_and_funds_copies():
    offered = [submission("a", SAME), submission("b", SAME, dollars=4.5)]
    small, dear = hear(offered, {}, 5, form="Swarm").decisions.values()
    assert (small.cost, small.limits, small.resembles) == (micros(2.5), None, "b")
    assert dear.cost == micros(2.5) and micros(2.49) < cost_of(dear.limits) <= dear.cost
    assert set(hear(offered, {}, 1, form="Swarm").reasons.values()) == {"ShareTooSmall"}
