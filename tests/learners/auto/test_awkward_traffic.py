"""The arena's awkward cases. Their figures vary, so each bound must hold in three runs of five."""

from itertools import islice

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


def holds_in(least, runs, check):
    """Whether `check(seed)` holds in this many of the runs. It stops as soon as that is so."""
    return len([*islice(filter(check, range(SEED, SEED + runs)), least)]) == least


@pytest.mark.parametrize("case", [*AT_MOST, *AT_LEAST])
def test_it_copes(case):
    low, high = AT_LEAST.get(case, 0), AT_MOST.get(case, 1)
    assert holds_in(3, 5, lambda seed: low <= figure(case, seed) <= high)


def test_an_abandoned_arm_that_has_become_the_best_is_often_found_again():
    """The floor is small, so about half of all runs find it within the case's 6,000 rounds. Fewer
    than 3 of 15 would do so about 3 times in 1,000."""
    assert holds_in(3, 15, lambda seed: figure("sleeper", seed) < 6_000)
