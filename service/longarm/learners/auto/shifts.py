"""Detects that the level has worsened, and tests whether the order of the arms has changed too.

While one arm has most of the traffic, a decline of that arm looks the same as a decline of all
arms. Only playing the others again can tell the two apart. That traffic is wasted where the level
often moves, so frequent shifts raise less suspicion.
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
    """The number of readings since the last shift."""
    averages: Array = field(default_factory=lambda: np.zeros(len(C.shift_windows) + 1))
    """The average reading in each window. The last window has all readings since the last shift."""
    recent: float = 0.0
    """The number of recent shifts, in which older ones count less."""
    variance: float = 0.0
    """The variance of each arm's move, if the shift under test did move the arms."""
    prior: float = 0.0
    """The probability that the shift moved the arms, before they were played again."""
    suspicion: float = 0.0
    """The same probability given the outcomes since the shift, or 0 if no shift is under test."""

    def observe(self, readings: Array, noise: float, radius: float) -> bool:
        """Takes readings of the level, and returns whether a new shift is now under test."""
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
        # A shift is more suspicious after a long calm, and less so after other recent shifts.
        self.recent += 1
        prior = C.shift_suspicion * min(1, self.calm / C.shift_calm) ** 2 / self.recent**2
        self.calm = 0
        if shifts[0] < 0 or prior <= self.suspicion:
            return False
        # A moving average shows only part of the shift when it raises the alarm, hence the 2.
        self.variance, self.prior, self.suspicion = (2 * float(shifts[0])) ** 2, prior, prior
        return True

    def weigh(self, differences: Array, errors: Array) -> bool:
        """Updates the suspicion, and returns True once the arms have clearly moved.

        `differences` has each arm's mean since the shift minus its mean before, and `errors` their
        variances.
        """
        wider = errors + self.variance
        evidence = np.sum(np.log(errors / wider) + differences**2 * (1 / errors - 1 / wider)) / 2
        odds = math.log(self.prior / (1 - self.prior)) + float(evidence)
        has_moved = odds > C.shift_evidence
        self.suspicion = 0.0 if has_moved else (1 + math.tanh(odds / 2)) / 2
        return has_moved
