from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.society.memory import PAPERS_A_LIST, next_conference, reading_list, worth_testing
from tests.support.invitations import listing

FOUNDED = datetime(2030, 1, 1, tzinfo=UTC)
quick = settings(derandomize=True, max_examples=100, deadline=None)


@quick
@given(st.integers(0, 60), st.integers(0, 20), st.floats(0, 1), st.text(max_size=3))
def test_a_reading_list_is_bounded_repeatable_and_starts_at_home(offered, count, risk, seed):
    chosen = reading_list(range(offered), count, risk, seed)
    assert len(set(chosen)) == len(chosen) == min(offered, count)
    assert chosen == reading_list(range(offered), count, risk, seed)
    assert set(range(min(offered, int(count * (1 - risk))))) <= set(chosen)


def test_those_who_roam_read_different_papers():
    def read_by_twenty(risk):
        return {paper for seed in range(20) for paper in reading_list(range(100), 5, risk, str(seed))}

    assert len(read_by_twenty(0)) == 5 and len(read_by_twenty(1)) > 50


@quick
@given(st.integers(1, 10**6), st.integers(-(10**6), 10**8))
def test_the_next_conference_is_the_first_multiple_of_the_interval(every, cleared):
    after, interval = FOUNDED + timedelta(seconds=cleared), timedelta(seconds=every)
    due = next_conference(FOUNDED, every, after)
    assert due >= after and due > FOUNDED and not (due - FOUNDED) % interval
    assert due - interval < after or due - interval == FOUNDED


def test_a_skeptic_is_offered_other_labs_disputed_and_untested_claims_first():
    papers = [
        listing("settled", standing="Confirmed"),
        listing("own", "home"),
        listing("check", verifies="settled"),
        *(listing(f"new-{number // 2}") for number in range(30)),
        listing("split", standing="Disputed"),
    ]
    names = [paper.name for paper in worth_testing(papers, "home")]
    assert names == ["split", *(f"new-{number}" for number in range(PAPERS_A_LIST - 1))]
