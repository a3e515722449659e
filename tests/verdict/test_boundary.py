"""The boundary against sums of normal outcomes. On other seeds, each test fails once in 1,000."""

import numpy as np
import pytest

from longarm.experiments.planning import SampleSizePlan
from longarm.verdict.boundary import Boundary
from longarm.verdict.grid import grid_for
from tests.support.seeds import shifted

pytestmark = pytest.mark.statistical

RUNS = 4_000


def first_crossings(end, gap=0.0, planned=None, rate=0.1):
    """Of two arms with a standard deviation of 1 and an even split, in decisions."""
    grid, ends = grid_for(0, planned), [32]
    while ends[-1] < end:
        ends.append(int(grid.cell(np.array(ends[-1:]))[1][0]))
    made = np.array(ends[1:], float)
    steps = np.diff(made, prepend=0)
    sums = (
        np.random.default_rng(shifted())
        .normal(gap / 2 * steps, steps**0.5, (RUNS, len(made)))
        .cumsum(1)
    )
    z = Boundary(planned=planned).at_a_check(rate * made / 2, steps / made, made)
    return np.where(np.abs(sums) > z * made**0.5, made, np.inf).min(axis=1)


@pytest.mark.parametrize("planned", [None, 1_000, 100_000])
@pytest.mark.parametrize("rate", [1, 0.01])
def test_equal_arms_pass_it_in_under_one_run_of_twenty_however_long(planned, rate):
    assert 0.025 < np.isfinite(first_crossings(1e9, planned=planned, rate=rate)).mean() < 0.06


@pytest.mark.parametrize("gap", [0.2, 0.02])
def test_the_plan_foresees_the_median_and_the_power(gap):
    plan = SampleSizePlan(0, gap, deviation=1)
    end = plan.planned_decisions()["none"]
    open_ended, planned = (first_crossings(9 * end, gap, one, rate=1) for one in (None, end))
    assert np.median(open_ended) == pytest.approx(plan.open_ended()["none"], rel=0.1)
    assert np.median(planned) == pytest.approx(plan.with_a_planned_end()["none"], rel=0.1)
    assert (planned <= end).mean() == pytest.approx(0.8, abs=0.04)


def test_an_interval_is_at_most_2_2_times_a_single_looks():
    z = Boundary().shared_by(3).at_any_moment(np.geomspace(20, 300_000))
    assert z.max() < 2.2 * 1.96
