import pytest

from grantry.agent.builtin.lead import paper_seconds
from grantry.agent.clock import Clock


@pytest.mark.parametrize(("left", "kept"), [(60, 15), (600, 120), (3600, 180), (12 * 3600, 900)])
def test_time_is_kept_for_the_paper(left, kept):
    assert paper_seconds(left) == kept


def test_stopping_a_clock_stops_its_children_and_not_its_parent():
    pod = Clock(60)
    member = Clock(parent=pod)
    job = Clock(parent=member)
    member.stop()
    assert (job.left(), job.interruption()) == (0, "Cancelled") and pod.left()
    pod.stop()
    assert job.interruption() == "PodStopped"
