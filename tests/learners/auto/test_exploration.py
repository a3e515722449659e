import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.learners.auto.constants import C
from longarm.learners.auto.exploration import Outlook, Setting, chances

sizes = st.floats(1e-60, 1e60)
beliefs = st.tuples(st.floats(-1e30, 1e30), sizes, sizes, st.floats(0, 1e9), st.floats(0, 0.002))


def of(rows, need=1.0):
    outlook = Outlook(*np.array([(*row, 0) for row in rows], float).T[:, None])
    return chances(outlook, Setting(need, need, False, 0), is_segmented=False)[0]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(beliefs, min_size=1, max_size=8), st.floats(0, 1))
def test_any_beliefs_give_a_distribution_that_leaves_no_arm_out(rows, need):
    probabilities = of(rows, need)
    assert math.fsum(probabilities) == pytest.approx(1)
    assert probabilities.min() >= C.least_floor / len(rows) * 0.999


def test_a_rival_keeps_its_share_until_it_has_had_the_pulls_to_be_ruled_out():
    _, unproven, proven = of([(0, 1e-4, 1, 0, 0), (1, 1e-4, 1, 30, 0), (1, 1e-4, 1, 50, 0)])
    assert (unproven, proven) == pytest.approx((C.rival, C.floor / 2 / 3))
