"""The interval of each arm's own mean, for the report and for the evaluation of a log."""

import numpy as np

from longarm.common.arrays import Floats
from longarm.verdict.boundary import Boundary
from longarm.verdict.estimates import Estimate, Interval
from longarm.verdict.sums import own_means


def mean_intervals(
    sums: Floats, origin: float, design_effects: Floats, boundary: Boundary, is_signed: bool
) -> tuple[Estimate, list[Interval]]:
    """Each arm's mean from `sums[kind, arm]`, and its interval with `origin` added back.

    An interval is longer on the side of the outcomes' longer tail. It stays at or above 0 unless
    `is_signed` says that some outcome was negative.
    """
    means, tails = own_means(sums)
    z, widening = boundary.at_any_moment(means.events / design_effects), np.sqrt(design_effects)
    short, long = z * means.error * widening, means.margin(z) * widening
    values = means.value + origin
    lows = values - np.where(tails < 0, long, short)
    lows = np.minimum(lows if is_signed else np.maximum(lows, 0), values)
    highs = values + np.where(tails > 0, long, short)
    ends = zip(values.tolist(), lows.tolist(), highs.tolist(), strict=True)
    return means, [Interval(estimate=value, low=low, high=high) for value, low, high in ends]
