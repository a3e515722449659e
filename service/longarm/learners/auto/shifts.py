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
    """The largest variance of each arm's move that the shift under test suggests."""
    prior: float = 0.0
    """The probability that the shift moved the arms, before they were played again."""
    suspicion: float = 0.0
    """The expected share of that variance, given the outcomes since the shift. It is 0 if no shift
    is under test."""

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
        scales = np.array([0, *C.shift_scales])
        variances = errors + self.variance * scales[:, None]
        # A move that all arms share belongs to the level, so only their contrasts are evidence.
        precisions = (1 / variances).sum(axis=1)
        contrasts = differences - ((differences / variances).sum(axis=1) / precisions)[:, None]
        misfits = np.sum(np.log(variances) + contrasts**2 / variances, axis=1) + np.log(precisions)
        priors = np.where(scales, self.prior / len(C.shift_scales), 1 - self.prior)
        weights = priors * np.exp((misfits.min() - misfits) / 2)
        self.suspicion = float(weights @ scales / weights.sum())
        has_moved = bool(weights[1:].sum() > math.exp(C.shift_evidence) * weights[0])
        if has_moved:
            self.variance, self.suspicion = self.variance * self.suspicion, 0.0
        return has_moved
