"""Extremely randomised trees (Geurts and others, 2006), for sharp thresholds that a kernel blurs.

All arms share the splits. In each node, an arm's mean is shrunk towards its mean in the parent, so
the trees need no pruning. All trees grow together, a level at a time, which needs few numpy calls.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, totals
from longarm.learners.auto.constants import C

_WEIGHT_SETS = 32


class NodeSplits(NamedTuple):
    """The splits of all nodes at one depth, in all the trees."""

    columns: Indices
    thresholds: Array
    children: Indices
    """For each node, the indices of its two children at the next depth."""


@dataclass(frozen=True)
class Forest:
    levels: list[NodeSplits] = field(default_factory=list)
    leaves: Array = field(default_factory=lambda: np.zeros((0, 0)))
    """The expected loss, by leaf and group."""

    def losses(self, columns: Array, groups: Indices) -> Array:
        """Returns the expected losses, shaped like `groups`, which has a row for each input row."""
        nodes, starts = np.arange(C.trees), np.arange(0, columns.size, columns.shape[1])[:, None]
        for across, thresholds, children in self.levels:
            nodes = children[2 * nodes + (columns.take(starts + across[nodes]) > thresholds[nodes])]
        losses: Array = self.leaves[nodes[:, None], groups[..., None]].sum(axis=2) / C.trees
        return losses


def grown(
    columns: Array, groups: Indices, losses: Array, roots: Array, rng: np.random.Generator
) -> Forest:
    """Grows a forest. `roots` has each group's expected loss before any split."""
    levels, leaves = [], np.tile(roots, (C.trees, 1))
    nodes, rows = np.divmod(np.arange(C.trees * len(columns)), len(columns))
    residuals, groups, starts = (losses - roots[groups])[rows], groups[rows], rows * len(columns.T)
    for _ in range(min(C.depth, len(columns).bit_length())):
        across, thresholds = _cuts(columns, rows, nodes, rng)
        halves, gains = 2 * (nodes * len(roots) + groups), []
        for column, threshold in zip(across, thresholds, strict=True):
            cells = halves + (columns.take(starts + column[nodes]) > threshold[nodes])
            sums, steps = _steps(cells, residuals, 2 * leaves.size)
            gains.append((sums * steps).reshape(len(leaves), -1).sum(axis=1))
        # Nearly equal gains count as a tie, so that rounding in another unit picks the same cut.
        best = np.argmax(gains >= np.max(gains, axis=0) * (1 - 1e-6), axis=0), range(len(leaves))
        across, thresholds = across[best], thresholds[best]

        sides = 2 * nodes + (columns.take(starts + across[nodes]) > thresholds[nodes])
        # Only a second child can be empty. It then gets the index of the first.
        is_used = np.bincount(sides, minlength=2 * len(leaves)) > 0
        levels.append(NodeSplits(across, thresholds, is_used.cumsum() - 1))
        nodes, leaves = levels[-1].children[sides], leaves[np.flatnonzero(is_used) // 2]
        cells = nodes * len(roots) + groups
        steps = _steps(cells, residuals, leaves.size)[1]
        residuals -= steps[cells]
        leaves += steps.reshape(leaves.shape)
    return Forest(levels, leaves)


def _steps(cells: Indices, residuals: Array, count: int) -> tuple[Array, Array]:
    """Returns each cell's sum of residuals, and their mean shrunk towards 0."""
    sums = totals(cells, residuals, count)
    return sums, sums / (np.bincount(cells, minlength=count) + C.leaf_prior)


def _cuts(
    columns: Array, rows: Indices, nodes: Indices, rng: np.random.Generator
) -> tuple[Indices, Array]:
    """Draws candidate cuts for each node: a column, and a threshold between two of its rows."""
    sizes, members = np.bincount(nodes), rows[nodes.astype(np.uint16).argsort(kind="stable")]
    draws = rng.random((3, C.cuts, len(sizes)))
    one, other = members[sizes.cumsum() - sizes + (draws[:2] * sizes).astype(int)]
    # The column with the largest difference, times a random weight, is chosen. Drawing weights for
    # each node would be most of the work, so the nodes reuse a few sets of them.
    weights = rng.random((C.cuts, _WEIGHT_SETS, len(columns.T))) ** 2
    across = (
        np.abs(columns[one] - columns[other]) * weights[:, np.arange(len(sizes)) % _WEIGHT_SETS]
    ).argmax(axis=2)
    low, high = np.sort([columns[one, across], columns[other, across]], axis=0)
    return across, low + draws[2] * (high - low)
