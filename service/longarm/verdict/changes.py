"""Noticing that what was true of the arms has stopped being true."""

import math
from typing import NamedTuple

import numpy as np

from longarm.verdict.comparison import Comparison
from longarm.verdict.estimates import Bools, Floats, divide
from longarm.verdict.sums import PLAYED, Y2, Y
from longarm.verdict.table import PeriodTable

CHANGE = 4.2
"""Standard errors, for one rival. Every start of a period is tried, at every look."""
DOUBT = 2.8
"""Too few to say anything, but enough to try the rival more."""

_LEFT = 0.25
"""A gap has changed if less than this share of it is left, or it has reversed."""
_LEAST_SIZE = 1.5
"""One odd outcome is no change."""
_COLLAPSE = 2.0
"""Standard deviations of an arm's own earlier outcomes."""
_LEAST_BEFORE, _LEAST_AFTER = 30, 3


class ChangePoint(NamedTuple):
    period: int
    """The first one after the change, or the one in which it came."""
    arm: str
    """The one that did better before."""
    rival: str | None = None
    means: tuple[float, float] | None = None
    """Where the arm collapsed, its plain means before and after."""
    was_ahead: bool = True


class ChangeTest:
    """The one test of a change: the gaps before each period against those from it on.

    Arrays are `[split, rival]`, where a split leaves at least one period on each side.
    """

    def __init__(self, comparison: Comparison) -> None:
        self.before, self.after = comparison.running[:-1], comparison.endings()[1:]
        self._rivals = max(comparison.information.shape[1], 1)
        self.has_faded: Bools = self.after.value * np.sign(self.before.value) < _LEFT * np.abs(
            self.before.value
        )

    def strength(self, z: float, least_size: float = _LEAST_SIZE) -> Floats:
        """Above 1 where the two sides differ by more than `z` standard errors."""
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
    """An arm that had most of the traffic has become far worse, and the learner has dropped it.

    A gap cannot show that in time: first the others were hardly played, and now this arm is not.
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
    found = (count >= _LEAST_BEFORE) & (later >= _LEAST_AFTER) & (share > 0.5)
    found &= (divide(later, all_later) < _LEFT * share) & (fall > _COLLAPSE * deviation)
    found &= table.sign * (others - now) > np.maximum(deviation, _LEFT * fall)
    if not found.any():
        return None
    strength = found * fall**2 * divide(count * later, count + later)
    at = np.unravel_index(strength.argmax(), strength.shape)
    means = float(was[at] + table.origin), float(now[at] + table.origin)
    return ChangePoint(start + int(at[0]) + 1, table.arms[at[1]], means=means)
