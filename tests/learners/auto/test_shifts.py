"""After the level worsens, `auto` tests whether the arms have moved against each other."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from longarm.learners.auto.shifts import LevelShifts

# The leader has most of the pulls since the shift, and each other arm has about fifteen.
ERRORS = np.array([0.015, *[0.12] * 7])


def weighed(differences, errors=ERRORS):
    """Returns whether the arms have clearly moved, and the suspicion that is left."""
    shifts = LevelShifts(variance=1.0, prior=0.5, suspicion=0.5)
    return shifts.weigh(np.array(differences, float), errors), shifts.suspicion


def test_a_move_that_all_arms_share_is_no_evidence():
    differences = np.linspace(0, -0.6, 8)
    assert weighed(differences + 3) == pytest.approx(weighed(differences))


def test_the_suspicion_is_the_posterior_mean_over_no_move_and_three_sizes_of_move():
    differences = np.array([0, -0.1, -0.2, -0.3, -0.3, -0.4, -0.5, -0.6])
    against_leader = np.eye(8)[1:] - np.eye(8)[0]
    sizes, priors = [0, 1, 1 / 4, 1 / 16], np.array([3, 1, 1, 1])
    covariances = (against_leader * (ERRORS + size) @ against_leader.T for size in sizes)
    likelihoods = [
        multivariate_normal.pdf(against_leader @ differences, cov=c) for c in covariances
    ]
    expected = np.average(sizes, weights=priors * likelihoods)
    assert weighed(differences) == (False, pytest.approx(expected))


def test_many_pulls_settle_the_test_either_way():
    assert weighed(np.linspace(0, -0.6, 8), ERRORS / 50) == (True, 0)
    assert weighed([0] * 8, ERRORS / 50) == (False, pytest.approx(0, abs=1e-4))
