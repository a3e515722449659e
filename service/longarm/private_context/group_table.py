"""One group of cells, in the form that the verdict takes any experiment or segment in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from longarm.common.arrays import Floats
from longarm.private_context.sums import CENTRE, SQUARES, TOTAL, WEIGHT
from longarm.verdict.boundary import Boundary
from longarm.verdict.comparison import LEAST_SIZE, Comparison
from longarm.verdict.estimates import Estimate, Interval, divide
from longarm.verdict.sums import PLAYED
from longarm.verdict.table import PeriodTable
from longarm.verdict.tally import places

_PEOPLE = SQUARES + 1
_LARGEST_VARIANCE = 0.25
"""Of an outcome on a range of 1. An estimate's `size` is counted in such outcomes."""


@dataclass(frozen=True)
class GroupTable(PeriodTable):
    """Its tally has only the estimated counts of people. The outcomes are in the sums below."""

    by_arm: Floats
    """`[kind, period, arm]`"""
    by_pair: Floats
    """`[kind, period, arm, rival]`"""
    share: float
    share_error: float
    width: float
    """Of the outcomes' range, which starts at `origin`."""

    def compare(self, arm: str, rivals: Sequence[str]) -> Comparison:
        place, others = self.arms.index(arm), places(rivals, self.arms)
        sums, played = self.by_pair[:, :, place, others], self.own[PLAYED]
        people = np.minimum(played[:, [place]], played[:, others]) * (sums[WEIGHT] > 0)
        return _PairComparison(np.array([*sums, people]), self.share, self.sign * self.width)

    def means(self, boundary: Boundary, start: int = 0) -> dict[str, Interval]:
        sums, people = self.by_arm[:, start:].sum(axis=1), self.own[PLAYED, start:].sum(axis=0)
        offset = divide(sums[TOTAL], sums[WEIGHT] * self.share)
        variance = divide(sums[SQUARES], (sums[WEIGHT] * self.share) ** 2)
        variance += (offset * self.share_error / self.share) ** 2 + divide(1.0, people**2)
        size = np.minimum(divide(_LARGEST_VARIANCE, variance), people) * (sums[WEIGHT] > 0)
        means = divide(sums[CENTRE], sums[WEIGHT]) + offset
        radii = boundary.at_any_moment(size) * np.sqrt(variance)
        ends = self.origin + self.width * np.clip([means, means - radii, means + radii], 0, 1)
        return {
            arm: Interval(estimate=ends[0, at], low=ends[1, at], high=ends[2, at])
            for at, arm in enumerate(self.arms)
            if size[at] >= LEAST_SIZE
        }


@dataclass(frozen=True)
class _PairComparison(Comparison):
    sums: Floats
    """`[kind, period, rival]`"""
    share: float
    unit: float
    """Times this, a gap on a range of 1 says how much better the first side is."""

    def since(self, period: int) -> Self:
        return replace(self, sums=self.sums[:, period:])

    @cached_property
    def information(self) -> Floats:
        found: Floats = _LARGEST_VARIANCE * self.share**2 * self.sums[WEIGHT]
        return found

    @cached_property
    def running(self) -> Estimate:
        return self._gaps(self.sums.cumsum(axis=1))

    @cached_property
    def gaps(self) -> Estimate:
        return self._gaps(self.sums.sum(axis=1))

    @property
    def own_part(self) -> Floats:
        return np.full(self.sums.shape[2], 0.5)

    def endings(self) -> Estimate:
        return self._gaps(self.sums[:, ::-1].cumsum(axis=1)[:, ::-1])

    def _gaps(self, sums: Floats) -> Estimate:
        """A report's part in a gap is bounded and about symmetric, so no skew is allowed for. One
        person with the opposite outcome is, so that a handful who agree give no certainty."""
        scale = sums[WEIGHT] * self.share
        variance = divide(sums[SQUARES], scale**2) + divide(1.0, sums[_PEOPLE] ** 2)
        size = np.minimum(divide(2 * _LARGEST_VARIANCE, variance), sums[_PEOPLE])
        gaps, errors = self.unit * divide(sums[TOTAL], scale), abs(self.unit) * np.sqrt(variance)
        return Estimate(gaps, errors, size, np.zeros_like(size), size)
