"""What all arms have in common just now, such as the hour or a sale.

Each outcome is measured from its neighbours in time, so arms are only compared at like times.
"""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, appended, clip, empty, no_indices
from longarm.learners.auto.constants import C


@dataclass
class Level:
    now: float = 0.0
    usual: float = 0.0
    """Its slow average."""
    seen: int = 0
    arms: Indices = field(default_factory=no_indices)
    losses: Array = field(default_factory=empty)
    """The recent ones, less what the context explains."""
    errors: Array = field(default_factory=lambda: np.zeros(C.windows))
    """By window: how badly it has lately predicted."""

    def observe(
        self, arms: Indices, losses: Array, centres: Array, radius: float
    ) -> tuple[Array, Indices, Array]:
        """Gives the level at each loss, the arms of the moment, and each loss's contrast of them.

        A contrast is 1 for the arm that was played, less each arm's share of the neighbours.
        """
        count = len(losses)
        self.arms = appended(self.arms, arms, C.medium + count)
        self.losses = appended(self.losses, losses, C.medium + count)
        readings = self.losses - centres[self.arms] - self.now
        # A jump of many radii is left to the arm that made it.
        is_near = np.abs(readings) <= C.spacing * radius
        readings *= is_near
        kernels = _kernels(max(count, C.short))[:, -count:, -len(readings) :]
        totals = kernels @ (1.0 * is_near) + TINY
        levels = kernels @ readings / totals
        misses = (readings[-count:] - levels) * is_near[-count:]
        self.errors = self.errors * np.exp(-count / C.short) + np.vecdot(misses, misses)
        best = self.errors.argmin()

        weights = kernels[best] * is_near / totals[best, :, None]
        level = levels[best] + np.vecdot(weights, clip(readings - levels[best, :, None], radius))
        level += self.now
        self.now, self.seen = float(level[-1]), self.seen + count
        memory = max(count, min(self.seen / C.spacing, C.long))
        self.usual += float(level.mean() - self.usual) * count / memory
        present = np.flatnonzero(np.bincount(self.arms))
        played = 1.0 * (self.arms[:, None] == present)
        return level, present, played[-count:] - weights @ played


@lru_cache(maxsize=2)
def _kernels(count: int) -> Array:
    """By window, for each of the last `count` outcomes, the weight of every other."""
    distances = np.abs(C.medium + np.arange(count)[:, None] - np.arange(C.medium + count))
    widths = C.medium / C.spacing ** np.arange(C.windows)[:, None, None]
    kernels: Array = np.exp(-np.minimum(distances / widths, 100)) * (distances > 0)
    return kernels
