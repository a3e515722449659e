"""Intervals that stay valid however often they are read.

They are asymptotic confidence sequences (Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas,
"Time-uniform central limit theory", theorem 2.2): a standard error times a factor that is a little
over 3 where a one-time 95% interval has 1.96. To that comes the Cornish–Fisher term for skewness,
which is what counts while outcomes are rare or heavy-tailed.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from longarm.common.values import Answer

Array = NDArray[np.float64]

ALPHA = 0.05

LEAST_LARGE = 12
"""With fewer large outcomes, much larger ones may be still to come, and no interval would hold."""

_TIGHTEST_AT = 100
_RHO_SQUARED = (-2 * math.log(ALPHA) + math.log(1 - 2 * math.log(ALPHA))) / _TIGHTEST_AT
_TINY = 1e-300


class Interval(Answer):
    estimate: float
    low: float
    high: float

    def scaled(self, factor: float, offset: float = 0.0) -> "Interval":
        low, high = sorted((factor * self.low + offset, factor * self.high + offset))
        return Interval(estimate=factor * self.estimate + offset, low=low, high=high)


@dataclass(frozen=True, slots=True)
class Estimate:
    """One estimate, or an array of them."""

    value: Array
    error: Array
    size: Array
    """How many equally weighted outcomes would tell as much. Of two groups, the smaller's."""
    skew: Array
    """The outcomes' third central moment over their variance, in size. With a heavy tail, it is
    about the largest outcome."""

    def __getitem__(self, place: Any) -> Self:
        return type(self)(self.value[place], self.error[place], self.size[place], self.skew[place])

    def margin(self, z: Array | float) -> Array:
        """How far chance alone moves it, as seldom as a normal value moves `z` deviations."""
        return z * self.error + np.maximum(z * z - 1, 0) / 6 * divide(self.skew, self.size)

    def radius(self, alpha: Array | float = ALPHA) -> Array:
        return self.margin(deviations(self.size, alpha))

    def interval(self, alpha: float = ALPHA) -> Interval:
        value, radius = float(self.value), float(self.radius(alpha))
        return Interval(estimate=value, low=value - radius, high=value + radius)


def deviations(size: Array | float, alpha: Array | float = ALPHA) -> Array:
    """With v = nρ², the radius in standard errors is √(2(v + 1)/v · ln(√(v + 1)/α))."""
    v = np.maximum(size, 1e-3) * _RHO_SQUARED
    found: Array = np.sqrt(2 * (v + 1) / v * np.log(np.sqrt(v + 1) / alpha))
    return found


def large_outcomes(squares: Array, cubes: Array) -> Array:
    """How many equally large outcomes would give these sums of deviations: (Σe²)³ / (Σe³)²."""
    return divide(squares, np.maximum(divide(cubes, squares) ** 2, 1e-12 * squares))


def divide(above: Array | float, below: Array | float) -> Array:
    """0 where there is nothing to divide by. The estimate's `size` is then 0 too."""
    found: Array = np.where(below > _TINY, above, 0.0) / np.maximum(below, _TINY)
    return found
