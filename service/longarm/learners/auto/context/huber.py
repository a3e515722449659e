"""How the regressions clip a residual.

Under heavy tails, a tight clip learns several times faster than a wide one. But a tight clip is
biased unless the noise is symmetric, so skewed outcomes such as revenue get only the wide clip.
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
    """Counts of recent outcomes: all, those inside the tight clip, and the outliers on each side.
    """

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
        """`deviations` are measured from the arm's mean. Clipping them first bounds predictions."""
        residuals = clip(deviations, self.wide) - effects
        total, inside, *sides = self.counts
        if min(sides) <= max(C.heavy_share * total, C.symmetry * max(sides)):
            return residuals
        # Clipping shrinks the fitted slopes by the share of outcomes that it cuts, so scale them
        # up.
        scaled: Array = clip(residuals, self.tight) / max(inside / total, 0.5)
        return scaled
