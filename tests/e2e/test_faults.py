"""A short round of `make test-faults`."""

from random import Random

import pytest

from hack.cluster import lifecycle
from tests.faults.rounds import bench_on, play

# In the order that ends soonest: dead holds take 20 s to expire, and a new call would follow the award.
DECK = [
    "kill a gateway",
    "kill PostgreSQL",
    "cut the provider's answers",
    "kill the proxy",
    "evict a pod",
    "kill the controller inside an award",
]


@pytest.mark.disruptive
def test_a_campaign_keeps_the_promises_through_faults(cluster):
    if lifecycle.uses_kind():
        pytest.skip("NOT RUN: faults are injected into the native node's processes")
    with bench_on(cluster) as bench:
        checked = play(bench, Random(0), DECK, model_budget=3000)
    assert all(checked.values()), checked
