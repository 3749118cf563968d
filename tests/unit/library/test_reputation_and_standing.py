from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.society.reputation import Finding, reputation
from grantry.society.standing import Check, standing

quick = settings(derandomize=True, max_examples=60, deadline=None)
findings = st.builds(
    Finding,
    cleared=st.none() | st.booleans(),
    improved=st.none() | st.booleans(),
    outcome=st.sampled_from([None, "Positive", "Negative", "Inconclusive"]),
    standing=st.sampled_from(["Unverified", "Confirmed", "Refuted", "Disputed"]),
    verification=st.sampled_from([None, "Confirmed", "Refuted", "Inconclusive"]),
)
records = st.lists(findings, max_size=12)
verdicts = st.sampled_from(["Confirmed", "Refuted", "Inconclusive"])
checks = st.lists(st.builds(Check, verdicts, st.integers(1, 5), st.booleans()), max_size=8)


def after(*record, reward_negative=True):
    return reputation(record, reward_negative=reward_negative)


def test_reputation_believes_the_grader_over_the_paper():
    assert after() == 0.5
    assert after(Finding(True, True, "Inconclusive")) == after(Finding(True, None, "Positive")) == 0.667
    assert after(Finding(True, False, "Positive")) == 0.333
    negative = Finding(True, False, "Negative")
    assert (after(negative), after(negative, reward_negative=False)) == (0.667, 0.333)


@quick
@given(records, st.booleans(), st.randoms(use_true_random=False))
def test_reputation_is_a_fraction_that_ignores_order(record, reward, random):
    shuffled = random.sample(record, len(record))
    assert 0 < after(*record, reward_negative=reward) == after(*shuffled, reward_negative=reward) < 1


@quick
@given(records, findings)
def test_surviving_a_check_never_costs_and_misconduct_costs_most(record, finding):
    cleared = replace(finding, cleared=True)
    confirmed, unverified, disputed, refuted = (
        after(*record, replace(cleared, standing=each))
        for each in ("Confirmed", "Unverified", "Disputed", "Refuted")
    )
    rejected = after(*record, replace(finding, cleared=False))
    assert confirmed > unverified > disputed >= refuted > rejected
    assert rejected < after(*record)


@quick
@given(records, findings, st.booleans())
def test_a_skeptic_earns_the_same_by_either_verdict(record, finding, reward):
    sides = [replace(finding, verification=each) for each in ("Confirmed", "Refuted")]
    assert len({after(*record, each, reward_negative=reward) for each in sides}) == 1


@quick
@given(checks, st.integers(1, 9), st.booleans())
def test_a_standing_ignores_order_and_inconclusive_checks(made, call, settles):
    assert standing(made) == standing(made[::-1]) == standing([*made, Check("Inconclusive", call, settles)])


@quick
@given(checks)
def test_a_call_against_a_dispute_settles_it_until_someone_disagrees(earlier):
    settled = [*earlier, Check("Refuted", 6, settles=True)]
    assert standing(settled) == "Refuted"
    assert standing([*settled, Check("Confirmed", 6, settles=True)]) == "Disputed"
    assert standing([*settled, Check("Confirmed", 7)]) == "Disputed"


@quick
@given(records, findings, st.booleans())
def test_a_result_that_waits_for_a_ruling_changes_nothing(record, finding, reward):
    waiting, rejected = (
        after(*record, replace(finding, cleared=each), reward_negative=reward) for each in (None, False)
    )
    assert after(*record, reward_negative=reward) == waiting > rejected
