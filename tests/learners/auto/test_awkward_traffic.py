"""The arena's awkward cases. Each bound is on the median of five runs, whose figures vary."""

from statistics import median

import pytest

from benchmarks.arena.awkward import figure
from tests.learners.driving import SEED

pytestmark = [pytest.mark.statistical, pytest.mark.thorough]

AT_MOST = {
    "partial-outage": 5_500,
    "outage": 81,
    "outage-over": 1_100,
    "late-arm": 0.3,
}
AT_LEAST = {
    "odd-start": 0.9,
    "sorted-history": 0.9,
    "200-stores": 0.9,
    "matching": 0.85,
    "words": 0.85,
    "swap": 0.7,
}


@pytest.mark.parametrize("case", [*AT_MOST, *AT_LEAST])
def test_it_copes(case):
    typical = median(figure(case, SEED + seed) for seed in range(5))
    assert AT_LEAST.get(case, 0) <= typical <= AT_MOST.get(case, 1)


def test_an_abandoned_arm_that_has_become_the_best_is_often_found_again():
    """The floor is small, so about half of all runs find it within the case's 6,000 rounds. Fewer
    than 3 of 15 would do so about 3 times in 1,000."""
    assert sum(figure("sleeper", SEED + seed) < 6_000 for seed in range(15)) >= 3
