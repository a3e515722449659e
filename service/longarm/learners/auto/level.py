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
        sums = _smoothed(np.column_stack([is_near, readings]), count, slice(None))
        totals = sums[..., 0] + TINY
        levels = sums[..., 1] / totals
        misses = (readings[-count:] - levels) * is_near[-count:]
        self.errors = self.errors * np.exp(-count / C.short) + np.vecdot(misses, misses)
        best = int(self.errors.argmin())
        level, total = levels[best], totals[best, :, None]

        # One step towards a robust mean. Only the few readings that may be clipped can move it.
        is_far = (readings > level.min() + radius) | (readings < level.max() - radius)
        far = np.flatnonzero(is_far & is_near)
        past, fading, within = (part[best] for part in _kernels(max(count, C.short)))
        places = far - (len(readings) - count)
        earlier = np.outer(fading[:count], past[places[places < 0]])
        weights = np.hstack([earlier, within[:count, places[places >= 0]]]) / total
        offsets = readings[far] - level[:, None]
        level = self.now + level + np.vecdot(weights, clip(offsets, radius) - offsets)

        self.now, self.seen = float(level[-1]), self.seen + count
        memory = max(count, min(self.seen / C.spacing, C.long))
        self.usual += float(level.mean() - self.usual) * count / memory
        present = np.flatnonzero(np.bincount(self.arms))
        played = 1.0 * (self.arms[:, None] == present)
        [neighbours] = _smoothed(played * is_near[:, None], count, slice(best, best + 1))
        return level, present, played[-count:] - neighbours / total


def _smoothed(values: Array, count: int, windows: slice) -> Array:
    """By window, for each of the last `count` rows, the sum of all the others.

    Weights fall exponentially with the distance, so the earlier rows can be summed once for all.
    """
    size, before = max(count, C.short), len(values) - count
    past, fading, within = (part[windows] for part in _kernels(size))
    earlier = past[:, None, C.medium - before :] @ values[:before]
    return fading[:, :count, None] * earlier + within[:, :count, :count] @ values[before:]


@lru_cache(maxsize=2)
def _kernels(size: int) -> tuple[Array, Array, Array]:
    """By window: weights up to the start of a block, from there on, and between two of its rows."""
    places, widths = np.arange(size), C.medium / C.spacing ** np.arange(C.windows)[:, None]
    distances = np.abs(places[:, None] - places)
    within = np.exp(-distances / widths[..., None]) * (distances > 0)
    return np.exp(np.arange(-C.medium, 0) / widths), np.exp(-places / widths), within
