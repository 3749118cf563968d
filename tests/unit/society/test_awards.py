from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.society.awards import Applicant, Entry, award, over_lab_cap, weighted_mean

quick = settings(derandomize=True, max_examples=200, deadline=None)
pairs = st.lists(
    st.tuples(st.integers(0, 20).map(lambda score: 5.0 * score), st.integers(1, 30)), max_size=10
)
rules = st.tuples(
    st.integers(0, 100), st.sampled_from([0, 50, 80]), st.sampled_from([0, 5, 20]), st.text(max_size=4)
)


def entries(scores_and_costs):
    return [
        Entry(Applicant("lab", f"i{at}"), score, cost) for at, (score, cost) in enumerate(scores_and_costs)
    ]


def funded(placings):
    return [each.entry.applicant.investigator for each in placings if each.outcome == "Funded"]


@quick
@given(pairs, rules, st.randoms(use_true_random=False))
def test_an_award_fits_its_budget_wastes_none_and_ignores_arrival(scored, rule, random):
    budget, minimum, _, _ = rule
    offered = entries(scored)
    placings = award(offered, *rule)
    left = budget - sum(each.entry.cost for each in placings if each.outcome == "Funded")
    assert left >= 0
    for each in placings:
        assert (each.outcome == "BelowMinimum") == (each.entry.score < minimum)
        assert each.outcome != "OutOfBudget" or each.entry.cost > left
    assert award(random.sample(offered, len(offered)), *rule) == placings


@quick
@given(pairs, rules)
def test_a_lottery_moves_nobody_further_than_its_band_allows(scored, rule):
    scores = [each.entry.score for each in award(entries(scored), *rule)]
    assert all(later - earlier <= 2 * rule[2] for at, earlier in enumerate(scores) for later in scores[at:])


def test_a_cheaper_proposal_further_down_takes_what_is_left():
    assert funded(award(entries([(90, 6), (80, 6), (70, 3), (40, 1)]), 10, 50, 0, "seed")) == ["i0", "i2"]


def test_ties_and_the_band_are_drawn_fairly():
    offered = entries([(99, 1), (62, 1), (60, 1), (58, 1), (51, 1)])
    wins = Counter(name for seed in range(1500) for name in funded(award(offered, 2, 50, 3, str(seed))))
    assert wins["i0"] == 1500 and wins["i4"] == 0
    assert all(440 < wins[name] < 560 for name in ("i1", "i2", "i3"))
    tied = Counter(funded(award(entries([(70, 1), (70, 1)]), 1, 50, 0, str(seed)))[0] for seed in range(1000))
    assert 450 < tied["i0"] < 550


def test_float_dust_does_not_miss_the_minimum():
    assert weighted_mean([(50, 0.1), (50, 0.2), (50, 0.7)]) == 50
    assert weighted_mean([(100, 3), (0, 1)]) == 75


def test_a_labs_cap_leaves_other_labs_alone():
    applicants = [Applicant("big", name) for name in "abcd"] + [Applicant("small", "e")]
    over = over_lab_cap(applicants, 1, "seed")
    assert Counter(each.lab for each in over) == {"big": 3}
    assert over_lab_cap(reversed(applicants), 1, "seed") == over


@quick
@given(pairs, rules)
def test_a_lottery_draws_only_inside_its_band(scored, rule):
    budget, minimum, band, seed = rule
    plain, drawn = (award(entries(scored), budget, minimum, width, seed) for width in (0, band))
    crowded_out = (
        each.entry for each in plain if each.outcome == "OutOfBudget" and each.entry.cost <= budget
    )
    line = next(crowded_out, None)
    for before, after in zip(plain, drawn, strict=True):
        if before.entry != after.entry:
            assert abs(after.entry.score - line.score) <= band and after.entry.score >= minimum


@settings(quick, max_examples=10)
@given(st.lists(st.integers(60, 70), min_size=2, max_size=6), st.integers(1, 5), st.text(max_size=4))
def test_inside_the_band_a_higher_score_has_no_better_chance(scores, places, salt):
    offered, draws = entries([(score, 1) for score in scores]), 400
    wins = Counter(
        name for at in range(draws) for name in funded(award(offered, places, 50, 10, f"{salt}{at}"))
    )
    fair = min(places / len(scores), 1)
    four_sigma = 4 * (draws * fair * (1 - fair)) ** 0.5
    assert all(abs(wins[each.applicant.investigator] - draws * fair) <= four_sigma for each in offered)
