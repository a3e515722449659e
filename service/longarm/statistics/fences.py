"""Which outcomes are too extreme to believe, where a share of the reports may be lies."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from longarm.common.instants import Instant

REMEMBERED = 1_000

_REACH = 3
_MOST_KEPT = 200
_NO_MATTER = 0.1
"""Fences that have moved by less than this share of their width stay where they were."""


class Fence(NamedTuple):
    """For the decisions made up to then. It is kept, so that a change of an outcome, weeks later,
    can tell whether the earlier value was believed."""

    until: Instant
    low: float
    high: float


def extended(kept: Sequence[Fence], new: Fence) -> list[Fence]:
    if not kept:
        return [new]
    *older, last = kept
    if new.until <= last.until:
        return list(kept)
    moved = max(abs(new.low - last.low), abs(new.high - last.high))
    if moved <= _NO_MATTER * (last.high - last.low):
        return [*older, last._replace(until=new.until)]
    return [*kept, new][-_MOST_KEPT:]


def is_within(kept: Sequence[Fence], time: Instant, outcome: float) -> bool:
    fence = kept[bisect_left(kept, time, key=lambda fence: fence.until)]
    return fence.low <= outcome <= fence.high


def fences(recent: Sequence[float], contamination: float) -> tuple[float, float]:
    """Tukey's far fences, about a central range that twice as many lies could not widen."""
    tail = min(2 * contamination, 0.25)
    low, middle, high = np.quantile(recent, [tail, 0.5, 1 - tail], method="nearest")
    # Where purchases are rarer than that, the range is one point, and a modest one sets the scale.
    others = np.abs([outcome - middle for outcome in recent if outcome != middle] or [0.0])
    reach = _REACH * max(high - low, 2 * np.quantile(others, 0.25, method="lower"))
    return float(low - reach), float(high + reach)
