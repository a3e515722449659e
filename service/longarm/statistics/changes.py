"""Noticing that what was true of two arms has stopped being true.

Each test tries every boundary between periods, so its threshold is well above 2 deviations. A false
alarm only delays a verdict.
"""

import numpy as np

from longarm.statistics.comparisons import Pairs, Table, difference, split
from longarm.statistics.intervals import Array, Estimate, divide
from longarm.statistics.periods import Places

_CHANGE = 4.0
_DOUBT = 2.5
_LEAST_SIZE = 0.5
_ENOUGH = 30
_MOST_CHANGES = 3


def since_last_change(pairs: Pairs) -> Places:
    """For each other arm, the first period after its gap last reversed, halved or doubled."""
    periods, arms = pairs.information.shape
    starts = np.zeros(arms, dtype=np.intp)
    for _ in range(_MOST_CHANGES):
        before, after = pairs.splits(from_period(starts, periods))
        ratio = divide(after.value * np.sign(before.value), np.abs(before.value))
        strength = _strength(before, after, _CHANGE) * ((ratio < 0.5) | (ratio > 2))
        if not (changed := strength.max(axis=0) > 1).any():
            break
        starts = np.where(changed, strength.argmax(axis=0), starts)
    return starts


def from_period(starts: Places, periods: int) -> Array:
    return (np.arange(periods)[:, None] >= starts).astype(float)


def lately_behind(pairs: Pairs, starts: Places, recent: int) -> bool:
    """Whether some recent stretch speaks against a lead, though too weakly to count as a change."""
    before, after = pairs.splits(from_period(starts, len(pairs.information)))
    behind = (after.size >= _LEAST_SIZE) & (after.value < 0)
    plainly = (after.value < -after.margin(_DOUBT)) | (_strength(before, after, _DOUBT + 0.5) > 1)
    # One stretch that is fixed beforehand needs no allowance for the many tries.
    lately, earlier = after[recent], before[recent]
    faded = (lately.size >= _ENOUGH) & (lately.value < np.maximum(earlier.value / 4, 0))
    return bool((behind & plainly).any() or faded.any() or (lately.value < -lately.error).any())


def fell_alone(table: Table, arm: int, pairs: Pairs, gaps: Estimate, starts: Places) -> bool:
    """Whether an arm's own mean has fallen by most of its lead, with no sign that the other's did.

    A learner may hardly play the other arm any more, and then the gap itself cannot show this.
    """
    own, periods = table.own[:, :, arm].copy(), len(table.periods)
    _, recent = pairs.splits(from_period(starts, periods))
    for _ in range(_MOST_CHANGES):
        falls = difference(*split(own), table.noise)
        strength = divide(falls.value, falls.margin(_CHANGE)) * (falls.size >= _LEAST_SIZE)
        if strength[at := int(strength.argmax())] <= 1:
            break
        fall, since = falls.value[at], recent[at]
        matters = (starts < at) & (gaps.size > 0) & (fall > 0.75 * gaps.value)
        shared = (since.size >= _LEAST_SIZE) & (since.value > 0)
        if (matters & ~(shared & (since.value - since.margin(2) > gaps.value - fall))).any():
            return True
        own[:, :at] = 0
    return False


def _strength(before: Estimate, after: Estimate, z: float) -> Array:
    """Above 1 where the two differ by more than `z` deviations."""
    known = np.minimum(before.size, after.size) >= _LEAST_SIZE
    margin = np.hypot(before.margin(z), after.margin(z))
    strength: Array = divide(np.abs(after.value - before.value), margin) * known
    return strength
