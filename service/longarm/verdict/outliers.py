"""Which outcomes are too extreme to believe, where a share of the reports may be false."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from longarm.verdict.estimates import Bools, Floats
from longarm.verdict.rows import Observations

_REMEMBERED = 1_000
_REACH = 3
_MOST_KEPT = 200
_NO_MATTER = 0.1
"""Fences that have moved by less than this share of their width stay where they were."""


class AcceptedRange(NamedTuple):
    """For the requests up to this number. It is kept, so that a change of an outcome, weeks later,
    can tell whether the earlier value was believed."""

    until: int
    low: float
    high: float


class OutlierFilter(Struct, frozen=True):
    recent: Floats = field(default_factory=lambda: np.zeros(0))
    kept: list[AcceptedRange] = []

    def with_rows(self, observed: Observations, contamination: float) -> "OutlierFilter":
        recent = np.concatenate([self.recent, observed.outcomes[observed.multiplicity > 0]])
        new = AcceptedRange(int(observed.rows.number.max()), *_far_fences(recent, contamination))
        return OutlierFilter(recent[-_REMEMBERED:], self._extended(new))

    def accepts(self, observed: Observations) -> Bools:
        """A default is the experiment's own value, and no report."""
        until, low, high = np.array(self.kept).T
        at, outcomes = until.searchsorted(observed.rows.number), observed.outcomes
        is_default = (outcomes == observed.rows.default) | (outcomes == 0)
        found: Bools = is_default | (low[at] <= outcomes) & (outcomes <= high[at])
        return found

    def _extended(self, new: AcceptedRange) -> list[AcceptedRange]:
        if not self.kept:
            return [new]
        *older, last = self.kept
        if new.until <= last.until:
            return self.kept
        moved = max(abs(new.low - last.low), abs(new.high - last.high))
        if moved <= _NO_MATTER * (last.high - last.low):
            return [*older, last._replace(until=new.until)]
        return [*self.kept, new][-_MOST_KEPT:]


def _far_fences(recent: Floats, contamination: float) -> tuple[float, float]:
    """Tukey's, about a central range that twice as many false reports could not widen."""
    tail = min(2 * contamination, 0.25)
    low, middle, high = np.quantile(recent, [tail, 0.5, 1 - tail], method="nearest")
    # Where purchases are rarer than that, the range is one point, and a modest one sets the scale.
    others = np.abs(recent[recent != middle] - middle)
    modest = np.quantile(others, 0.25, method="lower") if len(others) else 0.0
    reach = _REACH * max(high - low, 2 * modest)
    return float(low - reach), float(high + reach)
