"""The level: the part of the loss that all arms share at a given time, such as a sale's effect.

The level is treated as constant until a moving average predicts the losses better. While it moves,
each outcome is measured against its neighbours in time, so that arms are compared only with arms
that were played at about the same time.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, clip, totals
from longarm.learners.auto.constants import C

_MOST_BINS = 32
"""A block is divided into at most this many bins of time, which bounds the work for a long block.
"""


class Neighbours(NamedTuple):
    """The outcomes, nearby in time, that a block's outcomes were measured against."""

    bins: Indices
    """The bin of each outcome."""
    shares: Array
    """For each bin, each arm's share of the neighbours."""
    scales: Array
    """For each bin, a factor that corrects for an outcome being one of its own neighbours."""

    def compare(self, rows: Indices, residuals: Array, known: Array) -> tuple[Array, Array]:
        """Returns each arm's effective number of pulls, and its total residual against other arms.

        An outcome's contrast for an arm is 1 if that arm was played, minus the arm's share of the
        neighbours. `known` has the weights of the arms' records.
        """
        shares, scales = self.shares, self.scales
        cells = self.bins * shares.shape[1] + rows
        counts = np.bincount(cells, minlength=shares.size).reshape(shares.shape)
        sums = totals(cells, residuals, shares.size).reshape(shares.shape)
        squares = scales**2 @ (counts * (1 - 2 * shares) + counts.sum(axis=1)[:, None] * shares**2)
        squares = np.maximum(squares, 0)
        # A difference between arms is split between them, and the more uncertain arm moves more.
        mix, variances = shares.mean(axis=0), 1 / (known + squares + 1)
        parts = mix**2 * variances
        theirs = (parts.sum() - parts) / np.maximum(1 - mix, 1e-6) ** 2
        weights = squares * (1 + np.clip(theirs / variances, 0, 1))
        return weights, scales @ (sums - shares * sums.sum(axis=1)[:, None])


@dataclass
class SharedLevel:
    now: float = 0.0
    usual: float = 0.0
    """The level's long-run average. It serves as the level while that is treated as constant."""
    width: int = 0
    """The width of the moving average in use, or 0 while the level is constant."""
    seen: int = 0
    pulls: Array = field(default_factory=lambda: np.zeros((len(C.level_widths), 0)))
    """The pulls by window and arm, in which older pulls count less."""
    losses: Array = field(default_factory=lambda: np.zeros(len(C.level_widths)))
    """The total loss of those pulls, by window."""
    errors: Array = field(default_factory=lambda: np.zeros((2, len(C.level_widths))))
    """Each window's recent squared error, minus that of a constant level.

    The first row covers all outcomes. The second covers outcomes whose neighbours were of other
    arms, since a movement that only predicts the same arm's outcomes is not shared.
    """

    def observe(
        self, rows: Indices, losses: Array, centres: Array, radius: float, needed: float
    ) -> tuple[Array, Neighbours | None]:
        """Returns the level at each loss, and the neighbours if the level is moving.

        `needed` is the squared error that a moving average must save before it is used.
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

        # Clipping the readings around a first estimate is one step towards a robust mean.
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
        """Returns the window that predicts best, or None if none clearly beats a constant.

        `excesses` has each window's squared error minus the constant's, for each outcome.
        """
        count = excesses.shape[1]
        self.seen += count
        self.errors *= np.exp(-count / self._memory)
        self.errors += excesses.sum(axis=1), np.vecdot(excesses, across)
        errors = np.where(self.errors[1] < C.level_veto * needed, self.errors[0], 0)
        return int(errors.argmin()) if errors.min() < -needed else None

    def shares(self, rows: Indices) -> Array:
        """Returns these arms' shares of the recent traffic."""
        pulls = self.pulls[C.level_widths.index(C.traffic_width)]
        shares: Array = pulls[rows] / (pulls.sum() + TINY)
        return shares

    def drop(self, rows: Indices, centres: Array) -> None:
        """Removes the outcomes of arms that have changed or have been forgotten."""
        rows = rows[rows < self.pulls.shape[1]]
        self.losses = self.losses - self.pulls[:, rows] @ (centres[rows] + self.now)
        self.pulls[:, rows] = 0


class _Windows(NamedTuple):
    """Weights that fall exponentially with distance in time, with a row for each width."""

    within: Array
    """The weight between each two bins of a block."""
    since: Array
    """The weight between the block's start and each bin."""
    until: Array
    """The weight between each bin and the block's end."""
    kept: Array
    """The weight between the block's start and its end."""

    @classmethod
    def of(cls, count: int, bins: int) -> "_Windows":
        rates, places = count / bins / np.array(C.level_widths), np.arange(bins)
        fading = np.exp(-np.minimum(rates[:, None] * places, 100))
        since = fading * np.exp(-rates / 2)[:, None]
        within = fading[:, np.abs(places[:, None] - places)]
        return cls(within, since, since[:, ::-1], np.exp(-rates * bins))
