"""Each arm's mean, and the gap between two arms, from sums by period.

An outcome counts 1/p times, which undoes the learner's choosing, whatever it went by. It is taken
from its period's level, so that a drift that all arms share adds no noise. For a gap, a request
counts only if it offered both arms, and then c = 1 / (mean 1/p(a) + mean 1/p(b)) times. That weight
is the same for both arms and for all the contexts of a period, so a shared drift cancels and the
mix of contexts is kept, while a period in which one arm had little chance adds little noise
(Hadad, Hirshberg, Zhan, Wager and Athey, 2021; Zhan, Hadad, Hirshberg and Athey, 2021).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from longarm.statistics.arm_sums import (
    INVERSE,
    KINDS,
    OFFERED,
    PLAYED,
    W2,
    W2Y,
    W2Y2,
    WY,
    Y2,
    Y3,
    ArmSums,
    W,
    Y,
    places,
)
from longarm.statistics.intervals import LEAST_LARGE, Array, Estimate, divide, large_outcomes
from longarm.statistics.periods import Period, Places

LEAST_SHOWN = 30
"""With fewer effective outcomes, an arm's mean gets no interval."""

_MOST_FITTING_ROUNDS = 16
_FITTED = 0.01
_ROUNDING = 1e-14
_CONSTANT = 1e-12
# The outcomes that a heavy tail has not shown yet cancel in a difference, but not in one mean.
_UNSEEN_TAIL = 4
_LEAST_LARGE_FOR_A_MEAN = 40


@dataclass(frozen=True, slots=True)
class Noise:
    """How outcomes vary about their arms' means."""

    variance: Array
    skew: Array

    @classmethod
    def of(cls, count: Array, squares: Array, cubes: Array) -> Self:
        return cls(divide(squares, count), divide(np.abs(cubes), squares))

    def at_least(self, other: Self) -> Self:
        return type(self)(
            np.maximum(self.variance, other.variance), np.maximum(self.skew, other.skew)
        )


class Mean:
    """An arm's weighted mean. `sums` has the kinds on its first axis, and any shape after it."""

    def __init__(self, sums: Array) -> None:
        self.value = mean = divide(sums[WY], sums[W])
        squares = sums[W2Y2] - 2 * mean * sums[W2Y] + mean**2 * sums[W2]
        self.seen_variance = divide(np.maximum(squares, 0), sums[W] ** 2)
        # The second comes from the logged chances, so it is small where the arm had none.
        self.size = np.minimum(
            divide(sums[W] ** 2, sums[W2]), divide(sums[OFFERED] ** 2, sums[INVERSE])
        )
        count, plain = sums[PLAYED], divide(sums[Y], sums[PLAYED])
        self.moments = np.array(
            [
                count,
                np.maximum(sums[Y2] - plain * sums[Y], _ROUNDING * sums[Y2]),
                sums[Y3] - 3 * plain * sums[Y2] + 2 * count * plain**3,
            ]
        )

    def estimate(self, least: Noise) -> Estimate:
        """A seldom played arm may not have met the rare, large outcomes that the others have, so
        it is never taken to vary less than `least`."""
        noise = Noise.of(*self.moments).at_least(least)
        variance = np.maximum(self.seen_variance, divide(noise.variance, self.size))
        return Estimate(self.value, np.sqrt(variance), self.size, noise.skew)


def difference(first: Mean, second: Mean, least: Noise) -> Estimate:
    noise = Noise.of(*(first.moments + second.moments)).at_least(least)
    shared = divide(noise.variance, first.size) + divide(noise.variance, second.size)
    variance = np.maximum(first.seen_variance + second.seen_variance, shared)
    size = np.minimum(first.size, second.size)
    gap = first.value - second.value
    # One outcome like the other arm's is allowed for, so that constant ones give no certainty.
    return Estimate(gap, np.sqrt(variance + divide(gap, size) ** 2), size, noise.skew)


class Table:
    """All the periods' sums, by arm."""

    def __init__(self, periods: Sequence[Period[ArmSums]]) -> None:
        self.periods = periods
        self.arms = sorted({name for period in periods for name in period.sums.arms})
        self._places = [places(period.sums.arms, self.arms) for period in periods]
        self.own = np.zeros((KINDS, len(periods), len(self.arms)))
        """`[kind, period, arm]`"""
        for at, period in enumerate(periods):
            self.own[:, at, self._places[at]] = period.sums.own
        self.levels = _levels(self.own[PLAYED], self.own[Y])[:, None]
        self._centred = from_level(self.own, self.levels)
        self.noise = Noise.of(*Mean(self._centred.sum(axis=1)).moments.sum(axis=1))
        self.bounds_gaps, self.bounds_means = enough_large(
            self.own.sum(axis=1), self._centred.sum(axis=1)
        )

    def means(self) -> Estimate:
        """What each arm would have earned, had it got every request that offered it."""
        offered, sums = self.own[OFFERED], self._centred.sum(axis=1)
        level = divide((offered * self.levels).sum(axis=0), offered.sum(axis=0))
        return arm_means(sums, level)

    def pairs(self, arm: int, others: Places) -> "Pairs":
        mine, theirs = np.zeros((2, *self.own.shape))
        for at, (period, where) in enumerate(zip(self.periods, self._places, strict=True)):
            place = int(where.searchsorted(arm))
            if period.sums.comparable and place < len(where) and where[place] == arm:
                sums = period.sums.sums
                mine[:, at, where] = sums[:, place, :]
                theirs[:, at, where] = sums[:, :, place if sums.shape[2] > 1 else 0]
        mine, theirs = mine[:, :, others], theirs[:, :, others]
        weights = divide(mine[OFFERED], mine[INVERSE] + theirs[INVERSE])
        sides = [_weighted(from_level(side, self.levels), weights) for side in (mine, theirs)]
        return Pairs(sides[0], sides[1], weights * mine[OFFERED], self.noise)


@dataclass(frozen=True, slots=True)
class Pairs:
    """One arm beside each of the others. All arrays end in `[period, other arm]`."""

    mine: Array
    theirs: Array
    information: Array
    """The variance of a gap is about that of an outcome over the sum of this."""
    noise: Noise

    def gaps(self, counted: Array) -> Estimate:
        """`counted[period, other arm]` is 1 for the periods to use, and else 0."""
        mine, theirs = (Mean((side * counted).sum(axis=1)) for side in (self.mine, self.theirs))
        return difference(mine, theirs, self.noise)

    def splits(self, counted: Array) -> tuple[Estimate, Estimate]:
        """For each period, the gaps before it, and from it on."""
        (a, b), (c, d) = (split(side * counted) for side in (self.mine, self.theirs))
        return difference(a, c, self.noise), difference(b, d, self.noise)


def arm_means(sums: Array, level: Array | float) -> Estimate:
    """`sums[kind, arm]` are of outcomes less a level, whose mean for each arm is given."""
    means = Mean(sums)
    within = Noise.of(*means.moments.sum(axis=1))
    overall = Noise.of(*Mean(sums.sum(axis=1)).moments)
    # One outcome like the other arms' is allowed for, so that constant ones give no certainty.
    found = means.estimate(
        Noise(within.variance + divide(overall.variance, means.size), within.skew)
    )
    # And so is a stretch, of time or of contexts, in which the arm was different and not played.
    unseen = _UNSEEN_TAIL * (found.skew + np.sqrt(overall.variance))
    return Estimate(found.value + level, found.error, found.size, unseen)


def enough_large(sums: Array, centred: Array) -> tuple[bool, bool]:
    """Whether enough large outcomes were seen for an interval on a gap, and on a mean.

    `sums[kind, arm]` are taken from one of the outcomes, and `centred` from any level.
    """
    _, squares, cubes = Mean(centred).moments.sum(axis=1)
    large, (y, y2, y3) = large_outcomes(squares, cubes), sums[Y:].sum(axis=1)
    has_no_tail = math.isclose(y * y3, y2 * y2)  # which holds only if there are just two values
    if y2 and squares < _CONSTANT * y2:
        return True, True
    if not y2 or large < LEAST_LARGE:
        return False, False
    return True, has_no_tail or bool(large >= _LEAST_LARGE_FOR_A_MEAN)


def split(sums: Array) -> tuple[Mean, Mean]:
    """`sums[kind, period, …]` give the means before each period, and from it on."""
    before = np.zeros_like(sums)
    before[:, 1:] = sums[:, :-1].cumsum(axis=1)
    return Mean(before), Mean(sums[:, ::-1].cumsum(axis=1)[:, ::-1])


def from_level(sums: Array, m: Array | float) -> Array:
    """The sums that the outcomes less `m` would have given."""
    found = sums.copy()
    found[WY] -= m * sums[W]
    found[W2Y] -= m * sums[W2]
    found[W2Y2] += m * (m * sums[W2] - 2 * sums[W2Y])
    found[Y] -= m * sums[PLAYED]
    found[Y2] += m * (m * sums[PLAYED] - 2 * sums[Y])
    found[Y3] += m * (m * (3 * sums[Y] - m * sums[PLAYED]) - 3 * sums[Y2])
    return found


def _weighted(sums: Array, weights: Array) -> Array:
    sums[[OFFERED, W, WY]] *= weights
    sums[[INVERSE, W2, W2Y, W2Y2]] *= weights**2
    return sums


def _levels(counts: Array, totals: Array) -> Array:
    """Fits outcome = the period's level + the arm's offset, so that a shift of traffic is not
    taken for a drift. Any level would do for the means; a good one narrows their intervals."""
    by_period, by_arm = counts.sum(axis=1), counts.sum(axis=0)
    levels = divide(totals.sum(axis=1), by_period)
    # What is left unfitted of one huge offset would bias the gaps between the other arms.
    for _ in range(_MOST_FITTING_ROUNDS if by_period.any() else 0):
        offsets = divide(totals.sum(axis=0) - levels @ counts, by_arm)
        before, levels = levels, divide(totals.sum(axis=1) - counts @ offsets, by_period)
        if np.abs(levels - before).max() <= _FITTED * np.ptp(levels[by_period > 0]):
            break
    return levels
