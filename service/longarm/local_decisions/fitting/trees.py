"""A regression tree with many outputs, grown where a split lowers the squared error most."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
ExampleIndexes = NDArray[np.intp]

_FEWEST_ROWS = 3
_LEAST_GAIN = 1e-3
_TRIED = 0.25
"""The share of the conditions that each split may try, so that the trees differ."""


class GrownTree(NamedTuple):
    splits: list[list[int]]
    """A condition, and where to go if it holds and if it does not: split n, or leaf −1 − n."""
    leaves: list[ExampleIndexes]


class _Node(NamedTuple):
    rows: ExampleIndexes
    sums: Matrix
    """The sums of the targets and the count of examples, where each condition holds. The last row
    is for all the examples.
    """
    link: tuple[int, int] | None
    """The split and its branch that lead here."""


def grow(holds: Matrix, targets: Matrix, most_leaves: int, rng: np.random.Generator) -> GrownTree:
    """Grow a tree. `holds` has a row for each example and a column of 0 or 1 for each condition."""
    holds, targets = (np.hstack([one, np.ones_like(one[:, :1])]) for one in (holds, targets))
    nodes: list[_Node] = []
    waiting: list[tuple[float, int, int]] = []

    def add(node: _Node) -> None:
        gain, condition = _best_split(node.sums, rng)
        heapq.heappush(waiting, (-gain, len(nodes), condition))
        nodes.append(node)

    def link(node: _Node, to: int) -> None:
        if node.link:
            grown.splits[node.link[0]][node.link[1]] = to

    grown = GrownTree([], [])
    add(_Node(np.arange(len(targets)), holds.T @ targets, None))
    while len(waiting) < most_leaves and -waiting[0][0] > _LEAST_GAIN:
        _, number, condition = heapq.heappop(waiting)
        node, split = nodes[number], len(grown.splits)
        link(node, split)
        grown.splits.append([condition, 0, 0])
        met = holds[node.rows, condition] > 0
        sides = [(node.rows[met], 1), (node.rows[~met], 2)]
        (few, first), (many, second) = sorted(sides, key=lambda side: len(side[0]))
        sums = holds[few].T @ targets[few]
        add(_Node(few, sums, (split, first)))
        add(_Node(many, node.sums - sums, (split, second)))
    for _, number, _ in waiting:
        link(nodes[number], -1 - len(grown.leaves))
        grown.leaves.append(nodes[number].rows)
    return grown


def _best_split(sums: Matrix, rng: np.random.Generator) -> tuple[float, int]:
    total, counts = sums[-1], sums[:-1, -1]
    count = total[-1]
    [allowed] = np.nonzero((counts >= _FEWEST_ROWS) & (counts <= count - _FEWEST_ROWS))
    if not len(allowed):
        return 0.0, 0
    counts = counts[allowed]
    surplus = sums[allowed] - counts[:, None] * (total / count)
    gains = np.einsum("ij,ij->i", surplus, surplus) * count / (counts * (count - counts))
    # If none of the tried conditions helps, take the best of them all.
    tried = gains * (rng.random(len(gains)) < _TRIED)
    best = (tried if tried.max() > _LEAST_GAIN else gains).argmax()
    return float(gains[best]), int(allowed[best])
