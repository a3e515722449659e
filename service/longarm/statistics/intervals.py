"""95% intervals that stay valid however often they are read.

They are asymptotic confidence sequences (Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas,
"Time-uniform central limit theory", theorem 2.2): a standard error times a factor that is a little
over 3 where a one-time interval has 1.96. They need a finite variance, and enough outcomes.
"""

import math

from longarm.common.values import Answer
from longarm.statistics.running_mean import RunningMean

MIN_COUNT = 30
"""With fewer outcomes the normal approximation is not worth showing."""

_ALPHA = 0.05
_TIGHTEST_AT = 1_000
_RHO_SQUARED = (-2 * math.log(_ALPHA) + math.log(1 - 2 * math.log(_ALPHA))) / _TIGHTEST_AT


class Interval(Answer):
    estimate: float
    low: float
    high: float


def around(estimate: float, standard_error: float, count: float) -> Interval:
    """With v = nρ², the radius is the standard error times √(2(v + 1)/v · ln(√(v + 1)/α))."""
    v = count * _RHO_SQUARED
    radius = standard_error * math.sqrt(2 * (v + 1) / v * math.log(math.sqrt(v + 1) / _ALPHA))
    return Interval(estimate=estimate, low=estimate - radius, high=estimate + radius)


def mean_interval(values: RunningMean, least_spread: float = 0.0) -> Interval | None:
    """`least_spread` stands in for the values' own standard deviation where that is smaller."""
    if values.count < MIN_COUNT:
        return None
    count = values.effective_count
    return around(values.mean, max(values.standard_error, least_spread / math.sqrt(count)), count)


def difference_interval(first: RunningMean, second: RunningMean) -> Interval | None:
    """For the difference of two plain means.

    A small group that has not yet met a rare, large outcome understates its mean and its variance
    together. So the error is never taken below the one that a variance shared by both would give.
    Where all outcomes are alike, as before the first purchase, there is no error to go by.
    """
    if min(first.count, second.count) < MIN_COUNT:
        return None
    count = first.count * second.count / (first.count + second.count)
    separate = math.hypot(first.standard_error, second.standard_error)
    shared = pooled_spread([first, second]) / math.sqrt(count)
    difference, error = first.mean - second.mean, max(separate, shared)
    return around(difference, error, count) if difference or error else None


def pooled_spread(groups: list[RunningMean]) -> float:
    """The standard deviation of a value about the mean of its own group."""
    count = sum(group.count for group in groups)
    squares = sum(g.count * g.effective_count * g.standard_error**2 for g in groups if g.count)
    return math.sqrt(squares / count) if count else 0.0
