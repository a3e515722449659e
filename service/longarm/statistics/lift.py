"""The learner against the holdout, with the subject as the unit.

Subjects are hashed into a fixed number of buckets. All of a subject's visits fall into one, so the
buckets are independent however visits hang together, and their spread gives the error (Chamandy,
Muralidharan, Najmi and Naidu, "Estimating uncertainty for massive data streams", 2012).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from longarm.statistics.intervals import (
    ALPHA,
    LEAST_LARGE,
    Array,
    Estimate,
    Interval,
    divide,
    large_outcomes,
)

BUCKETS = 64
LEARNER, HOLDOUT = 0, 1
OUTCOME, DECISIONS, SUBJECTS, PREDICTED = range(4)

_LEAST_SUBJECTS = 30
_LEAST_BUCKETS = 20
_ROUNDING = 1e-12
# Student's correction for a spread that comes from the buckets of one group, at 3 deviations.
_FEW_BUCKETS = 1.04


class Visit(NamedTuple):
    holdout: bool
    bucket: int
    first: bool
    outcome: float
    predicted: float
    """From the context of a first visit. A later one's may already show the effect of an arm."""
    times: int = 1
    """-1 takes back one that was counted."""
    is_start: bool = True
    """False for the lower positions of a ranking, whose outcomes add to its first's."""


class GroupSums(Struct, array_like=True, frozen=True):
    sums: Array
    """`[kind, group, bucket]`"""

    @classmethod
    def of(cls, visits: Sequence[Visit]) -> Self:
        group, bucket, first, outcome, predicted, times, is_start = np.array(visits, dtype=float).T
        cells = (group * BUCKETS + bucket).astype(int)
        kinds = outcome, is_start, first, predicted
        sums = [np.bincount(cells, times * values, 2 * BUCKETS) for values in kinds]
        return cls(np.array(sums, dtype=float).reshape(4, 2, BUCKETS))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.sums + other.sums)

    def subjects_return(self) -> bool:
        return bool(self.sums[DECISIONS].sum() > 1.05 * self.sums[SUBJECTS].sum())

    def gap_per_decision(self, summed: bool) -> float:
        """Where reports are summed, the gap between subjects is spread over their decisions."""
        totals = self.sums.sum(axis=2)
        units = totals[SUBJECTS if summed else DECISIONS]
        means = divide(totals[OUTCOME], units)
        return float(
            (means[LEARNER] - means[HOLDOUT]) * divide(units.sum(), totals[DECISIONS].sum())
        )


@dataclass(frozen=True, slots=True)
class GroupGap:
    """The learner's mean less the holdout's."""

    gap: Estimate
    means: Array
    variances: Array
    learner_units: float
    has_enough_large: bool
    """False while a few outcomes make up so much of the spread that larger ones are to be expected.
    The interval may then miss by any amount."""

    def relative(self, alpha: float = ALPHA) -> Interval | None:
        """As a share of the holdout's mean (Fieller, 1954). None while that mean may be 0."""
        gap, base = float(self.gap.value), float(self.means[HOLDOUT])
        # The radius is shared out between the groups, so both intervals exclude 0 together.
        shares = divide(self.variances, self.variances.sum())
        radius2 = float(self.gap.radius(alpha)) ** 2
        of_base = radius2 * float(shares[HOLDOUT])
        a, b, c = base**2 - of_base, gap * base + of_base, gap**2 - radius2
        if a <= 0:
            return None
        root = math.sqrt(max(b * b - a * c, 0))
        found = Interval(estimate=gap / base, low=(b - root) / a, high=(b + root) / a)
        return found.scaled(math.copysign(1, base))


def group_gap(sums: Array, units: Array) -> GroupGap | None:
    """`units[group, bucket]` is what a mean is taken over: decisions, or subjects."""
    counts = units.sum(axis=1)
    if counts.min() < _LEAST_SUBJECTS or (sums[DECISIONS] > 0).sum(axis=1).min() < _LEAST_BUCKETS:
        return None
    totals = _less_predicted(sums, units)
    means, residuals = totals.sum(axis=1) / counts, _residuals(totals, units)
    difference, rounding = means[LEARNER] - means[HOLDOUT], _ROUNDING * np.abs(means).max()
    if np.abs(residuals).max() <= rounding * units.max():
        if abs(difference) <= rounding:
            return None  # all outcomes are alike, as before the first purchase
        # Each group's are constant. One like the other group's is allowed for.
        variances, skew, large = (difference / counts) ** 2, np.abs(difference), True
    else:
        # A bucket that is a large part of its group pulls the mean towards itself.
        squares = (residuals**2 / (1 - units / counts[:, None]) ** 1.5).sum(axis=1)
        # A small group that has not met a rare, large outcome understates its mean and variance.
        own, shared = squares / counts**2, squares.sum() / counts.sum() / counts
        variances = own if own.sum() > shared.sum() else shared
        moments = (residuals**2).sum(), (residuals**3).sum()
        skew, large = np.abs(moments[1]) / moments[0], bool(large_outcomes(*moments) >= LEAST_LARGE)
    error = _FEW_BUCKETS * np.sqrt(variances.sum())
    size = np.minimum(counts.min(), max(sums[SUBJECTS].sum(axis=1).min(), _LEAST_SUBJECTS))
    gap = Estimate(difference, error, size, skew * size / counts.min())
    return GroupGap(gap, means, variances, counts[LEARNER], large)


def _less_predicted(sums: Array, units: Array) -> Array:
    """CUPED (Deng, Xu, Kohavi and Walker, 2013): take out what the context had predicted."""
    plain, spread = _residuals(sums[OUTCOME], units), _residuals(sums[PREDICTED], units)
    weights, slope = 1 / units.sum(axis=1, keepdims=True), np.array(0.0)
    if np.abs(spread).max() > _ROUNDING * np.abs(sums[OUTCOME]).max():
        slope = (weights * spread * plain).sum() / (weights * spread**2).sum()
    totals: Array = sums[OUTCOME] - slope * sums[PREDICTED]
    return totals


def _residuals(totals: Array, units: Array) -> Array:
    found: Array = totals - units * (totals.sum(axis=1) / units.sum(axis=1))[:, None]
    return found
