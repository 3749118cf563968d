from grantry.api.review import Review
from hack.simulation.city import GRANTS_A_CALL, gini, live


def test_a_simulated_city_replays_from_its_seed_and_grants_what_it_has():
    review = Review(reputation="Visible", lottery_band=5)
    first, again, other = (live(review, seed, investigators=100, calls=4) for seed in (1, 1, 2))
    assert first == again != other
    assert sum(first.won[-1]) == 4 * GRANTS_A_CALL


def test_gini_runs_from_equal_shares_to_one_taking_all():
    assert (gini([2, 2, 2, 2]), gini([0, 8, 0, 0]), gini([3, 1])) == (0, 0.75, 0.25)
