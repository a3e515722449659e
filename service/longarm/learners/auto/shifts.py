"""Notices that outcomes have got worse, and tests whether the order of the arms still holds.

While one arm takes most of the traffic, its own decline looks just like a decline of all. Only
trying the others again can tell the two apart, and that is wasted where the level always moves.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array
from longarm.learners.auto.constants import C


@dataclass
class LevelShifts:
    seen: int = 0
    calm: int = 0
    """Readings since the last shift."""
    averages: Array = field(default_factory=lambda: np.zeros(len(C.shift_windows) + 1))
    """By window. The last is over all those readings."""
    recent: float = 0.0
    """How many shifts there have been of late."""
    variance: float = 0.0
    """By how much each arm's mean has moved, if the shift under test moved them at all."""
    prior: float = 0.0
    """The probability that it did, before the arms were tried again."""
    suspicion: float = 0.0
    """And since."""

    def observe(self, readings: Array, noise: float, radius: float) -> bool:
        """Tells whether a new shift is under test."""
        count = len(readings)
        self.calm, self.seen = self.calm + count, self.seen + count
        self.recent *= math.exp(-count / max(self.seen, C.shift_calm))
        windows = np.append(C.shift_windows, np.inf)
        gains = 1 / np.clip(windows, count, self.calm)
        self.averages += (readings.sum() - count * self.averages) * gains
        rises, spans = self.averages - self.averages[-1], np.maximum(2 * windows, count)
        noise_margin = C.shift_alarm * np.sqrt(noise / spans) + 2 * radius / spans
        if not (shifts := rises[np.abs(rises) > noise_margin]).size:
            return False
        # The longer the calm and the fewer the shifts, the more suspect is this one.
        self.recent += 1
        prior = C.shift_suspicion * min(1, self.calm / C.shift_calm) ** 2 / self.recent**2
        self.calm = 0
        if shifts[0] < 0 or prior <= self.suspicion:
            return False
        # An average has only begun to follow the shift when it raises the alarm.
        self.variance, self.prior, self.suspicion = (2 * float(shifts[0])) ** 2, prior, prior
        return True

    def weigh(self, differences: Array, errors: Array) -> bool:
        """By arm: its mean since the shift less that before, and the variance of that.

        Tells whether the arms have surely moved, which ends the test.
        """
        wider = errors + self.variance
        evidence = np.sum(np.log(errors / wider) + differences**2 * (1 / errors - 1 / wider)) / 2
        odds = math.log(self.prior / (1 - self.prior)) + float(evidence)
        has_moved = odds > C.shift_evidence
        self.suspicion = 0.0 if has_moved else (1 + math.tanh(odds / 2)) / 2
        return has_moved
