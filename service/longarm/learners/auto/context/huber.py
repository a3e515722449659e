"""How the regressions clip an outcome.

Under heavy tails a tight clip learns several times faster. But it finds the mean only if what it
cuts off is as often good as bad, so with skewed outcomes, like revenue, only the wide one is used.
"""

from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array, clip
from longarm.learners.auto.constants import C


@dataclass
class HuberClip:
    wide: float = 0.0
    tight: float = 0.0
    counts: Array = field(default_factory=lambda: np.zeros(4))
    """Of recent outcomes: all, those inside the tight clip, and those beyond the wide, by side."""

    def observe(self, deviations: Array, effects: Array, radius: float, reach: float) -> None:
        self.wide, self.tight = reach, C.tight * radius
        self.counts *= np.exp(-len(deviations) / C.clip_memory)
        inside = np.abs(deviations - effects) <= self.tight
        self.counts += (
            len(inside),
            inside.sum(),
            *np.sum([deviations > radius, deviations < -radius], axis=1),
        )

    def residuals(self, deviations: Array, effects: Array) -> Array:
        """`deviations` are from the arm's mean. To clip them first keeps any prediction bounded."""
        residuals = clip(deviations, self.wide) - effects
        total, inside, *sides = self.counts
        if min(sides) <= max(C.heavy_share * total, C.symmetry * max(sides)):
            return residuals
        # Scaling up makes good the slope that clipping takes away.
        scaled: Array = clip(residuals, self.tight) / max(inside / total, 0.5)
        return scaled
