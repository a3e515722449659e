"""What all arms have in common just now, such as the hour or a sale.

The level is taken as constant until a moving average predicts better. While it moves, each outcome
is measured from its neighbours in time, so that arms are only compared at like times.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, clip, totals
from longarm.learners.auto.constants import C

_MOST_BINS = 32
"""A block is cut into this many bins of time, so that its length costs nothing more."""


class Neighbours(NamedTuple):
    """Those from which a block's outcomes were measured."""

    bins: Indices
    """Of each outcome."""
    shares: Array
    """By bin, each arm's share of the neighbours."""
    scales: Array
    """By bin, what makes up for an outcome's being among its own neighbours."""

    def compare(self, rows: Indices, residuals: Array, known: Array) -> tuple[Array, Array]:
        """By arm: the pulls' worth of comparison with other arms, and the residuals' total in it.

        An outcome's contrast is 1 for the arm that was played, less each arm's share. `known` has
        the weights of the arms' records.
        """
        shares, scales = self.shares, self.scales
        cells = self.bins * shares.shape[1] + rows
        counts = np.bincount(cells, minlength=shares.size).reshape(shares.shape)
        sums = totals(cells, residuals, shares.size).reshape(shares.shape)
        squares = scales**2 @ (counts * (1 - 2 * shares) + counts.sum(axis=1)[:, None] * shares**2)
        squares = np.maximum(squares, 0)
        # Arms that were compared share the step, each by how little is known of it.
        mix, variances = shares.mean(axis=0), 1 / (known + squares + 1)
        parts = mix**2 * variances
        theirs = (parts.sum() - parts) / np.maximum(1 - mix, 1e-6) ** 2
        weights = squares * (1 + np.clip(theirs / variances, 0, 1))
        return weights, scales @ (sums - shares * sums.sum(axis=1)[:, None])


@dataclass
class SharedLevel:
    now: float = 0.0
    usual: float = 0.0
    """Its slow average, which is the level while that is taken as constant."""
    width: int = 0
    """Of the window in use, or 0 while it is constant."""
    seen: int = 0
    pulls: Array = field(default_factory=lambda: np.zeros((len(C.level_widths), 0)))
    """By window and arm. The older ones have faded."""
    losses: Array = field(default_factory=lambda: np.zeros(len(C.level_widths)))
    """By window, the total of the same outcomes."""
    errors: Array = field(default_factory=lambda: np.zeros((2, len(C.level_widths))))
    """By window, how much worse than a constant it has lately predicted: all outcomes, and those
    whose neighbours were of other arms. What predicts only an arm's own is not shared."""

    def observe(
        self, rows: Indices, losses: Array, centres: Array, radius: float, needed: float
    ) -> tuple[Array, Neighbours | None]:
        """Gives the level at each loss, and its neighbours unless the level is constant.

        `needed` is the squared error that a moving level must save.
        """
        count, arms = len(losses), len(centres)
        if arms > self.pulls.shape[1]:
            self.pulls = np.pad(self.pulls, [(0, 0), (0, arms - self.pulls.shape[1])])
        size = min(count, _MOST_BINS)
        bins, windows = np.arange(count) * size // count, _Windows.of(count, size)
        readings = losses - centres[rows] - self.now
        is_near = np.abs(readings) <= C.level_reach * radius
        readings *= is_near
        pulls = totals(bins * arms + rows, is_near, size * arms).reshape(size, arms)
        neighbours = windows.within @ pulls + windows.since[..., None] * self.pulls[:, None]
        weights, earlier = neighbours.sum(axis=2), self.pulls.sum(axis=1)
        others = np.maximum(weights[:, bins] - is_near, 1e-6)
        past = windows.since * (self.losses - self.pulls @ centres - earlier * self.now)[:, None]

        sums = windows.within @ totals(bins, readings, size) + past
        levels = (sums[:, bins] - readings) / others
        constant = self.usual - self.now
        misses = clip(readings - np.vstack([levels, np.full(count, constant)]), radius) ** 2
        across = (1 - (neighbours[:, bins, rows] - is_near) / others).clip(0, 1) ** 2
        best = self._best_window((misses[:-1] - misses[-1]) * is_near, across, needed)

        # One step towards a robust mean: the neighbours count as they are once clipped.
        first = constant if best is None else levels[best]
        readings = (first + clip(readings - first, radius)) * is_near
        binned = totals(bins, readings, size)
        added = binned + pulls @ (centres + self.now)
        self.losses = windows.kept * self.losses + windows.until @ added
        self.pulls = windows.kept[:, None] * self.pulls + windows.until @ pulls
        if best is None:
            self.now, self.width = self.usual, 0
            return np.full(count, self.usual), None

        sums = windows.within[best] @ binned + past[best]
        level = self.now + (sums[bins] - readings) / others[best]
        self.now, self.width = float(level[-1]), C.level_widths[best]
        self.usual += float(level.mean() - self.usual) * min(
            count / min(self._memory, self.seen), 1
        )
        total = weights[best] + TINY
        return level, Neighbours(
            bins, neighbours[best] / total[:, None], 1 + 1 / np.maximum(total - 1, 1)
        )

    @property
    def _memory(self) -> float:
        return min(max(C.level_memory * self.seen, C.least_level_memory), C.most_level_memory)

    def _best_window(self, excesses: Array, across: Array, needed: float) -> int | None:
        """`excesses` are each window's squared errors less a constant's, by outcome."""
        count = excesses.shape[1]
        self.seen += count
        self.errors *= np.exp(-count / self._memory)
        self.errors += excesses.sum(axis=1), np.vecdot(excesses, across)
        errors = np.where(self.errors[1] < C.level_veto * needed, self.errors[0], 0)
        return int(errors.argmin()) if errors.min() < -needed else None

    def shares(self, rows: Indices) -> Array:
        """Of the recent traffic."""
        pulls = self.pulls[C.level_widths.index(C.traffic_width)]
        shares: Array = pulls[rows] / (pulls.sum() + TINY)
        return shares

    def drop(self, rows: Indices, centres: Array) -> None:
        """Take out the outcomes of arms whose means no longer fit them."""
        rows = rows[rows < self.pulls.shape[1]]
        self.losses = self.losses - self.pulls[:, rows] @ (centres[rows] + self.now)
        self.pulls[:, rows] = 0


class _Windows(NamedTuple):
    """Weights that fall exponentially with the distance in time. Each has a row for a width."""

    within: Array
    """Between two bins of a block."""
    since: Array
    """From its start to each bin."""
    until: Array
    """From each bin to its end."""
    kept: Array
    """From its start to its end."""

    @classmethod
    def of(cls, count: int, bins: int) -> "_Windows":
        rates, places = count / bins / np.array(C.level_widths), np.arange(bins)
        fading = np.exp(-np.minimum(rates[:, None] * places, 100))
        since = fading * np.exp(-rates / 2)[:, None]
        within = fading[:, np.abs(places[:, None] - places)]
        return cls(within, since, since[:, ::-1], np.exp(-rates * bins))
