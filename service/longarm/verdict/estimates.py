"""An estimate with its sampling error, and the interval that a user sees."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from longarm.common.arrays import Floats
from longarm.common.values import Answer

_TINY = 1e-300


class Interval(Answer):
    estimate: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float | Floats, radius: float | Floats) -> "Interval":
        return cls(estimate=float(value), low=float(value - radius), high=float(value + radius))

    def scaled(self, factor: float, offset: float = 0.0) -> "Interval":
        low, high = sorted((factor * self.low + offset, factor * self.high + offset))
        return Interval(estimate=factor * self.estimate + offset, low=low, high=high)

    def not_below_zero(self) -> "Interval":
        return Interval(estimate=max(self.estimate, 0), low=max(self.low, 0), high=self.high)


@dataclass(frozen=True, slots=True)
class Estimate:
    """One estimate, or an array of them."""

    value: Floats
    error: Floats
    size: Floats
    """The effective sample size. For a gap, this is the smaller of the two sides' sizes."""
    skew: Floats
    """The absolute value of the estimate's third cumulant, divided by its variance."""
    events: Floats
    """The effective number of outcomes that are large enough to drive the variance. Where few
    people buy, this is about the number of purchases."""

    def __getitem__(self, place: Any) -> Self:
        parts = self.value, self.error, self.size, self.skew, self.events
        return type(self)(*(part[place] for part in parts))

    def margin(self, z: Floats | float) -> Floats:
        """The distance that noise exceeds as rarely as a normal variable exceeds `z`.

        The second term is the Cornish-Fisher correction for skew, which matters while events are
        rare.
        """
        return z * self.error + np.maximum(z * z - 1, 0) / 6 * self.skew


def divide(above: Floats | float, below: Floats | float) -> Floats:
    """Divide, giving 0 where the divisor is not positive. Such an estimate has a `size` of 0."""
    found: Floats = above / np.where(below > _TINY, below, np.inf)
    return found
