import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.learners.auto.exploration import chances, forced

beliefs = st.tuples(st.floats(-1e30, 1e30), st.floats(1e-30, 1e60), st.floats(0, 1))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(beliefs, min_size=1, max_size=8))
def test_any_beliefs_give_a_distribution_that_honours_the_floors(rows):
    means, variances, urgencies = np.array(rows).T
    probabilities = np.array(chances(means, variances, urgencies, familiarity=1))
    assert math.fsum(probabilities) == pytest.approx(1)
    assert np.all((urgencies / len(rows) <= probabilities) & (probabilities <= 1))


def test_an_arm_is_played_more_the_closer_or_the_less_certain_it_is():
    leader, close, unsure, neither = chances(
        np.array([0.0, 1, 2, 2]), np.array([1.0, 1, 2, 1]), np.zeros(4), familiarity=0
    )
    assert leader > close > unsure > neither > 0


def test_an_uncertain_leader_is_not_crowded_out_by_many_sure_rivals():
    means, urgencies = np.array([0.0, *[1] * 7]), np.zeros(8)
    sure, unsure = (chances(means, np.array([v, *[0.25] * 7]), urgencies, 0)[0] for v in (0.25, 25))
    assert unsure == sure > 0.5


@pytest.mark.parametrize("arms", [2, 30, 1_000])
def test_the_forced_pulls_are_a_falling_share_of_the_traffic(arms):
    shares = [arms * forced(outcomes, arms) / outcomes for outcomes in (10, 10**3, 10**5, 10**7)]
    assert shares == sorted(shares, reverse=True)
    assert shares[0] < 1.1
    assert shares[-1] < 0.002


def test_an_arm_keeps_some_traffic_and_more_until_it_is_far_behind():
    _, near, far = chances(np.array([0.0, 5, 50]), np.ones(3), np.zeros(3), familiarity=1)
    assert (near, far) == pytest.approx((0.07, 0.01 / 3), rel=1e-3)
