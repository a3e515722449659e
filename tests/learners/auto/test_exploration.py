import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.learners.auto.constants import C
from longarm.learners.auto.exploration import ExplorationState, Prediction, probabilities

sizes = st.floats(1e-60, 1e60)
beliefs = st.tuples(st.floats(-1e30, 1e30), sizes, sizes, st.floats(0, 0.02), st.floats(1, 1e3))


def of(rows, steadiness=1.0, outcomes=0):
    means, variances, *rest = np.array(rows, float).T[:, None]
    prediction = Prediction(means, variances, np.zeros((1, len(rows), 0)), *rest)
    return probabilities(prediction, ExplorationState(outcomes, steadiness, 1, 0, False))[0]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(beliefs, min_size=1, max_size=8), st.floats(0, 1))
def test_any_beliefs_give_a_distribution_that_leaves_no_arm_out(rows, steadiness):
    found = of(rows, steadiness)
    assert math.fsum(found) == pytest.approx(1)
    assert found.min() >= C.least_floor / len(rows) / 2


def test_a_beaten_arm_keeps_less_as_the_run_goes_on():
    rows = [(0, 1e-6, 1, 0, 1), (0.1, 1e-6, 1, 0, 1)]
    early, late = (of(rows, outcomes=outcomes)[1] for outcomes in (1_000, 10**7))
    assert 0.002 < early < 0.01
    assert late == pytest.approx(0.0005, rel=0.01)
