"""Learning and verdicts from randomised reports, through the service's own sums and tables."""

from dataclasses import replace
from statistics import mean, median

import numpy as np
import pytest

from benchmarks.private_context import (
    World,
    decisions_to_verdicts,
    has_false_winner,
    play,
    regret,
)
from longarm.private_context.planning import CellPlan
from tests.support.seeds import shifted

pytestmark = pytest.mark.statistical

SMALL = World(3, gap=0.25, values=(2, 2), arms=3, people_a_day=6_000, days=6)


def test_each_cell_learns_its_own_arm():
    """The best single arm has 0.6 or so. A run has about 0.15 ± 0.04, so a false alarm is rarer
    than 1 in 10,000."""
    assert mean(regret(SMALL, shifted(seed)) for seed in range(2)) < 0.3


def test_shares_and_means_are_unbiased_while_the_tables_change():
    """A share's error is under 0.02, and the 12 intervals hold together at well over 99%."""
    means = SMALL.means(np.random.default_rng(shifted(0)))
    *_, (_, analysis) = play(replace(SMALL, goal="decide"), means, shifted(0))
    assert analysis.shares.shown[:4] == pytest.approx([0.25] * 4, abs=0.08)
    checked = 0
    for truths, findings in zip(means, analysis.by_cell, strict=True):
        for arm, interval in findings.table.means(findings.boundary).items():
            assert interval.low < truths[int(arm)] < interval.high
            checked += 1
    assert checked >= 8


@pytest.mark.thorough
def test_equal_arms_seldom_have_a_winner_even_as_the_rates_swing():
    """At a true rate of 5%, more than 5 of 20 runs would come about 3 times in 10,000."""
    world = replace(SMALL, best="nowhere", swing=0.5, people_a_day=3_000, days=8)
    assert sum(has_false_winner(world, shifted(seed)) for seed in range(20)) <= 5


@pytest.mark.thorough
def test_the_plan_is_within_a_third_of_the_median():
    """The median of 48 cells has an error of about 6%, so a false alarm is rarer than 1 in 500."""
    world = replace(SMALL, goal="decide", people_a_day=4_000, days=20)
    measured = median(n for seed in range(12) for n in decisions_to_verdicts(world, shifted(seed)))
    planned = CellPlan(3, 4, 3, 0.425).decisions_to_decide(0.25)
    assert planned == pytest.approx(measured, rel=1 / 3)
