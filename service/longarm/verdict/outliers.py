"""Filters out extreme outcomes, for experiments where a share of the feedback may be false."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from longarm.common.arrays import Bools, Floats
from longarm.verdict.rows import Observations

_REMEMBERED = 1_000
"""The accepted range is computed from this many of the latest outcomes."""
_FENCE_DISTANCE = 3
_MAX_KEPT = 200
_NEGLIGIBLE_MOVE = 0.1
"""The accepted range stays as it is until an end moves by more than this share of its width."""


class AcceptedRange(NamedTuple):
    """The outcomes that are accepted for the requests up to number `until`.

    Old ranges are kept so that a correction, weeks later, can tell whether the value that it
    replaces was counted.
    """

    until: int
    low: float
    high: float


class OutlierFilter(Struct, frozen=True):
    recent: Floats = field(default_factory=lambda: np.zeros(0))
    kept: list[AcceptedRange] = []

    def with_rows(self, observed: Observations, contamination: float) -> "OutlierFilter":
        recent = np.concatenate([self.recent, observed.outcomes[observed.multiplicity > 0]])
        new = AcceptedRange(int(observed.rows.number.max()), *_tukey_fences(recent, contamination))
        return OutlierFilter(recent[-_REMEMBERED:], self._extended(new))

    def accepts(self, observed: Observations) -> Bools:
        """Which outcomes count. A default or a 0 always does, since it is not a reported amount."""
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
        if moved <= _NEGLIGIBLE_MOVE * (last.high - last.low):
            return [*older, last._replace(until=new.until)]
        return [*self.kept, new][-_MAX_KEPT:]


def _tukey_fences(recent: Floats, contamination: float) -> tuple[float, float]:
    """Tukey's far fences, around a central range that twice the expected share of false outcomes
    could not widen."""
    tail = min(2 * contamination, 0.25)
    low, middle, high = np.quantile(recent, [tail, 0.5, 1 - tail], method="nearest")
    # Where purchases are rare, the central range is a single point. A small purchase then sets the
    # scale.
    others = np.abs(recent[recent != middle] - middle)
    modest = np.quantile(others, 0.25, method="lower") if len(others) else 0.0
    reach = _FENCE_DISTANCE * max(high - low, 2 * modest)
    return float(low - reach), float(high + reach)
