import numpy as np
import pytest

from longarm.statistics.intervals import MIN_COUNT, around, difference_interval, mean_interval
from longarm.statistics.running_mean import RunningMean


def totals(values):
    running = RunningMean()
    for value in values:
        running.add(float(value))
    return running


def test_reading_after_every_outcome_raises_few_false_alarms_where_1_96_raises_many():
    counts = np.arange(1, 5_001)
    scores = np.random.default_rng(0).normal(size=(400, 5_000)).cumsum(axis=1) / np.sqrt(counts)
    factors = [around(0, 1, count).high for count in counts]
    assert 0.005 < (abs(scores) > factors).any(axis=1).mean() <= 0.05
    assert (abs(scores) > 1.96).any(axis=1).mean() > 0.5


def test_there_is_no_interval_from_too_few_outcomes():
    few, enough = totals(range(MIN_COUNT - 1)), totals(range(MIN_COUNT))
    assert mean_interval(few) is None
    assert difference_interval(enough, few) is None
    assert mean_interval(enough).estimate == 14.5


def test_there_is_no_lift_before_the_first_purchase():
    assert difference_interval(totals([0] * 900), totals([0] * 100)) is None


def test_a_small_holdout_without_a_purchase_is_no_proof_of_lift():
    lift = difference_interval(totals([50] * 30 + [0] * 1_470), totals([0] * 60))
    assert lift.low < 0 < lift.estimate


def test_a_large_offset_does_not_swamp_the_spread():
    values = np.random.default_rng(0).normal(size=200)
    near, far = mean_interval(totals(values)), mean_interval(totals(values + 1e9))
    assert far.high - far.low == pytest.approx(near.high - near.low, rel=1e-4)
