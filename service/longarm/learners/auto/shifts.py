"""Notices that outcomes have got worse, and judges how much of what was learned still holds.

While one arm takes most of the traffic, its own decline looks just like a decline of all. Only
trying the others again can tell the two apart, and that is wasted where the level always moves.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array
from longarm.learners.auto.constants import C


@dataclass
class Shifts:
    calm: int = 0
    """Readings since the last shift."""
    averages: Array = field(default_factory=lambda: np.zeros(C.windows))
    """Over windows of growing length. The last is over all those readings."""
    recent: float = 0.0
    """How many shifts there have been of late."""

    def doubt(self, readings: Array, noise: float, radius: float) -> float:
        """How far any effect may have moved: a variance, as a share of the noise's."""
        count = len(readings)
        self.calm += count
        self.recent *= math.exp(-count / C.longest)
        windows = np.append(C.block * C.spacing ** np.arange(C.windows - 1), np.inf)
        self.averages += (readings.sum() - count * self.averages) / np.clip(
            windows, count, self.calm
        )
        rises = self.averages - self.averages[-1]
        by_chance = C.alarm * np.sqrt(noise / windows) + radius / windows
        if not (shifts := rises[np.abs(rises) > by_chance]).size:
            return 0.0
        # The longer the calm and the fewer the shifts, the more suspect is this one.
        weight, self.calm = min(1, self.calm / (2 * C.long)) ** 2, 0
        self.recent += 1
        return (
            weight * min(C.most_doubt, max(2 * float(shifts[0]), 0) ** 2 / noise) / self.recent**2
        )
