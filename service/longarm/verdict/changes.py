"""Detects that the gaps between arms have changed during the run."""

import math
from typing import NamedTuple

import numpy as np

from longarm.common.arrays import Bools, Floats
from longarm.verdict.comparison import Comparison
from longarm.verdict.estimates import divide
from longarm.verdict.sums import PLAYED, Y2, Y
from longarm.verdict.table import PeriodTable

CHANGE = 4.2
"""The standard errors that show a change, with one rival. The threshold is high because every
period is tried as the change point, at every look."""
DOUBT = 2.8
"""The standard errors that hint at a change. A hint alters no claim, but the rival gets more
traffic."""

_REMAINING_GAP = 0.25
"""A gap counts as changed if it has reversed, or less than this share of it remains."""
_MIN_SIZE = 1.5
"""Each side of a split needs more effective outcomes than this, so one outlier is not a change."""
_COLLAPSE = 2.0
"""An arm has collapsed if its mean worsens by this many standard deviations of its own outcomes."""
_DROPPED_SHARE = 0.25
"""The learner has dropped an arm if its share of the traffic falls to this part of what it was."""
_BEHIND_OTHERS = 0.25
"""A collapsed arm must trail the others by this part of its fall. Otherwise all arms fell."""
_MIN_BEFORE, _MIN_AFTER = 30, 3


class ChangePoint(NamedTuple):
    period: int
    """The first period after the change, or the period during which the change happened."""
    arm: str
    """The arm that did better before the change."""
    rival: str | None = None
    means: tuple[float, float] | None = None
    """If the arm collapsed, its unweighted means before and after."""
    was_ahead: bool = True
    """Whether `arm` was clearly ahead before the change, rather than ahead within the noise."""


class ChangeTest:
    """Compares the gaps before each period with the gaps from that period on.

    Arrays are indexed `[split, rival]`. A split leaves at least one period on each side.
    """

    def __init__(self, comparison: Comparison) -> None:
        self.before, self.after = comparison.running[:-1], comparison.endings()[1:]
        self._rivals = max(comparison.information.shape[1], 1)
        self.has_faded: Bools = self.after.value * np.sign(
            self.before.value
        ) < _REMAINING_GAP * np.abs(self.before.value)

    def strength(self, z: float, least_size: float = _MIN_SIZE) -> Floats:
        """The difference between the two sides, scaled so that 1 means `z` standard errors."""
        before, after, z = self.before, self.after, math.sqrt(z * z + 2 * math.log(self._rivals))
        margin = np.hypot(before.margin(z), after.margin(z))
        known = np.minimum(before.size, after.size) > least_size
        found: Floats = divide(np.abs(after.value - before.value), margin) * known
        return found

    def strongest(self, only_advantages: bool = False) -> tuple[int, int] | None:
        """The split and the rival with the strongest evidence that a gap has faded or reversed.

        With `only_advantages`, only gaps that had favoured the first side are considered.
        """
        strength = (
            self.strength(CHANGE)
            * self.has_faded
            * ((self.before.value > 0) | (not only_advantages))
        )
        if not strength.size or strength.max() <= 1:
            return None
        split, rival = np.unravel_index(strength.argmax(), strength.shape)
        return int(split), int(rival)


def collapse(table: PeriodTable, start: int) -> ChangePoint | None:
    """Find an arm that had most of the traffic, became far worse, and was dropped by the learner.

    The test on gaps is too slow for this case. Before the change the rivals were hardly played, and
    after it this arm is hardly played, so neither side measures the gap well.
    """
    sums = table.own[[PLAYED, Y, Y2], start:]
    if sums.shape[1] < 2:
        return None
    before = sums.cumsum(axis=1)[:, :-1]
    (count, total, squares), (later, later_total, _) = before, sums.sum(axis=1)[:, None] - before
    was, now = divide(total, count), divide(later_total, later)
    deviation = np.sqrt(np.maximum(divide(squares, count) - was**2, 0))
    all_later = later.sum(axis=1, keepdims=True)
    others = divide(later_total.sum(axis=1, keepdims=True) - later_total, all_later - later)
    share, fall = divide(count, count.sum(axis=1, keepdims=True)), table.sign * (was - now)
    found = (count >= _MIN_BEFORE) & (later >= _MIN_AFTER) & (share > 0.5)
    found &= (divide(later, all_later) < _DROPPED_SHARE * share) & (fall > _COLLAPSE * deviation)
    found &= table.sign * (others - now) > np.maximum(deviation, _BEHIND_OTHERS * fall)
    if not found.any():
        return None
    strength = found * fall**2 * divide(count * later, count + later)
    at = np.unravel_index(strength.argmax(), strength.shape)
    means = float(was[at] + table.origin), float(now[at] + table.origin)
    return ChangePoint(start + int(at[0]) + 1, table.arms[at[1]], means=means)
