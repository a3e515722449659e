"""Extremely randomised trees (Geurts and others, 2006), for the thresholds that a kernel blurs.

All arms share the splits. In each node an arm's mean is drawn towards its mean in the parent, so
the trees need no pruning. They grow together, a level at a time, which takes few calls to numpy.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, totals
from longarm.learners.auto.constants import C

_WEIGHT_SETS = 32


class NodeSplits(NamedTuple):
    """Of the nodes of one level, in all the trees."""

    columns: Indices
    thresholds: Array
    children: Indices
    """Two for each node: their numbers in the next level."""


@dataclass(frozen=True)
class Forest:
    levels: list[NodeSplits] = field(default_factory=list)
    leaves: Array = field(default_factory=lambda: np.zeros((0, 0)))
    """The expected loss, by leaf and group."""

    def losses(self, columns: Array, groups: Indices) -> Array:
        """`groups` has a row for each row of the columns, and so has the result."""
        nodes, starts = np.arange(C.trees), np.arange(0, columns.size, columns.shape[1])[:, None]
        for across, thresholds, children in self.levels:
            nodes = children[2 * nodes + (columns.take(starts + across[nodes]) > thresholds[nodes])]
        losses: Array = self.leaves[nodes[:, None], groups[..., None]].sum(axis=2) / C.trees
        return losses


def grown(
    columns: Array, groups: Indices, losses: Array, roots: Array, rng: np.random.Generator
) -> Forest:
    """`roots` has each group's loss before any split."""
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
        # Cuts that gain alike must tie, however the outcome's unit has rounded them.
        best = np.argmax(gains >= np.max(gains, axis=0) * (1 - 1e-6), axis=0), range(len(leaves))
        across, thresholds = across[best], thresholds[best]

        sides = 2 * nodes + (columns.take(starts + across[nodes]) > thresholds[nodes])
        # Only a second child can be empty, and its number is then the first's.
        is_used = np.bincount(sides, minlength=2 * len(leaves)) > 0
        levels.append(NodeSplits(across, thresholds, is_used.cumsum() - 1))
        nodes, leaves = levels[-1].children[sides], leaves[np.flatnonzero(is_used) // 2]
        cells = nodes * len(roots) + groups
        steps = _steps(cells, residuals, leaves.size)[1]
        residuals -= steps[cells]
        leaves += steps.reshape(leaves.shape)
    return Forest(levels, leaves)


def _steps(cells: Indices, residuals: Array, count: int) -> tuple[Array, Array]:
    """By cell: the sum of the residuals, and their mean as drawn towards 0."""
    sums = totals(cells, residuals, count)
    return sums, sums / (np.bincount(cells, minlength=count) + C.leaf_prior)


def _cuts(
    columns: Array, rows: Indices, nodes: Indices, rng: np.random.Generator
) -> tuple[Indices, Array]:
    """By cut and node, a column and a threshold that part two of the node's rows."""
    sizes, members = np.bincount(nodes), rows[nodes.astype(np.uint16).argsort(kind="stable")]
    draws = rng.random((3, C.cuts, len(sizes)))
    one, other = members[sizes.cumsum() - sizes + (draws[:2] * sizes).astype(int)]
    # A column is picked by its distance times a random weight. Drawing weights for each node would
    # be most of the work, so nodes reuse a few sets of them.
    weights = rng.random((C.cuts, _WEIGHT_SETS, len(columns.T))) ** 2
    across = (
        np.abs(columns[one] - columns[other]) * weights[:, np.arange(len(sizes)) % _WEIGHT_SETS]
    ).argmax(axis=2)
    low, high = np.sort([columns[one, across], columns[other, across]], axis=0)
    return across, low + draws[2] * (high - low)
