"""The sums by period against the formulas that they stand for."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.statistics.arm_sums import OFFERED, PLAYED, Limits, Play, Plays
from longarm.statistics.comparisons import Table
from longarm.statistics.frequent import Frequent
from longarm.statistics.periods import Period, at_most, with_rows

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
LIMITS = Limits(arms=10, paired_arms=4)


def random_plays(rng, count, names="abcd"):
    plays = []
    for _ in range(count):
        arms = rng.permutation(list(names))[: rng.integers(2, len(names) + 1)].tolist()
        chances = rng.dirichlet([5] * len(arms))
        plays.append(Play(tuple(arms), chances, rng.choice(len(arms), p=chances), rng.normal(3)))
    return plays


def sums_of(plays):
    return Plays(plays, LIMITS.arms).sums(np.arange(len(plays)), LIMITS)


def weighted_mean(plays, arm):
    own = [play for play in plays if play.arms[play.played] == arm]
    weights = [1 / play.probabilities[play.played] for play in own]
    return np.average([play.outcome for play in own], weights=weights)


def test_a_gap_uses_only_the_requests_that_offered_both_arms():
    plays = random_plays(np.random.default_rng(0), 300)
    table = Table([Period(0, 1, len(plays), sums_of(plays))])
    both = [play for play in plays if {"a", "c"} <= {*play.arms}]

    [gap] = table.pairs(0, np.array([2])).gaps(np.ones((1, 1))).value

    assert gap == pytest.approx(weighted_mean(both, "a") - weighted_mean(both, "c"))
    assert table.means().value == pytest.approx([weighted_mean(plays, arm) for arm in "abcd"])


@seeded
@given(seed=st.integers(0, 999), cut=st.integers(1, 19), names=st.sampled_from(["ab", "abcdef"]))
def test_sums_of_parts_add_up_to_those_of_the_whole(seed, cut, names):
    plays = random_plays(np.random.default_rng(seed), 20, names)
    whole, joined = sums_of(plays), sums_of(plays[:cut]) + sums_of(plays[cut:])
    assert (joined.arms, joined.comparable) == (whole.arms, whole.comparable)
    assert joined.sums == pytest.approx(whole.sums)
    assert whole.own[PLAYED].sum() == 20
    assert whole.own[OFFERED].sum() == sum(len(play.arms) for play in plays)


@seeded
@given(st.lists(st.lists(st.integers(0, 10_000), min_size=1, max_size=60), max_size=30))
def test_periods_keep_every_row_however_late_and_stay_apart(blocks):
    periods = []
    for times in blocks:
        periods = at_most(5, with_rows(periods, np.array(times), np.ones_like(times), len))
    assert len(periods) <= 5
    for period in periods:
        within = sum(period.start <= time <= period.end for times in blocks for time in times)
        assert period.count == period.sums == within
    assert sum(period.count for period in periods) == sum(map(len, blocks))


@seeded
@given(st.lists(st.integers(0, 60) | st.just(7), max_size=500))
def test_a_frequent_items_count_is_within_its_bound(items):
    frequent = Frequent()
    for item in items:
        frequent.add(item)
    assert items.count(7) - len(items) / 17 <= frequent.counts.get(7, 0) <= items.count(7)
