"""The terms of the dense regression: a constant, the common features, and a kernel on those.

A number becomes its rank in a sample, so that its unit, skew and glitches vanish. The kernel is
Nyström's approximation: a row's nearness to each of a few landmarks, whitened.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, Mask, empty, find, no_indices
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.features import FIELD_SHIFT, KIND, NUMBER, OF_ARM
from longarm.learners.auto.context.table import Table

MAX_COLUMNS = 128
_QUANTILES = 32
_JITTER = 1e-3


def _no_rows() -> Array:
    return np.zeros((0, 0))


@dataclass
class Basis:
    keys: Indices = field(default_factory=no_indices)
    """Of the columns, sorted."""
    quantiles: Array = field(default_factory=lambda: np.zeros((0, _QUANTILES)))
    centres: Array = field(default_factory=empty)
    weights: Array = field(default_factory=empty)
    """Of the columns, in the distance to a landmark."""
    landmarks: Array = field(default_factory=_no_rows)
    whitening: Array = field(default_factory=_no_rows)
    nearness: Array = field(default_factory=empty)
    """The sample's mean nearness to each landmark."""
    trend: Array = field(default_factory=_no_rows)
    """The kernel's linear part, which is left to the columns."""

    @property
    def size(self) -> int:
        return 1 + len(self.keys) + len(self.landmarks)

    @cached_property
    def fields(self) -> Indices:
        """For each term. The constant's is -2, and the kernel's -1."""
        return np.concatenate([[-2], self.keys >> FIELD_SHIFT, [-1] * len(self.landmarks)]).astype(
            int
        )

    @cached_property
    def of_arm(self) -> Mask:
        """For each term, whether it is a feature of the arm."""
        return np.pad(self.keys & OF_ARM > 0, (1, len(self.landmarks)))

    def scaled(self, table: Table) -> Table:
        """The entries that have a column, with each number as its rank: mean 0 and variance 1."""
        at, is_known = find(self.keys, table.keys)
        table, at = table.where(is_known), at[is_known]
        numbers = table.keys & KIND == NUMBER
        signs = np.sign(table.values[numbers, None] - self.quantiles[at[numbers]])
        table.values[numbers] = signs.sum(axis=1) * (3**0.5 / _QUANTILES)
        return table

    def columns(self, scaled: Table) -> Array:
        """A missing number counts as the median."""
        columns = np.zeros((scaled.length, len(self.keys)))
        columns[scaled.rows, self.keys.searchsorted(scaled.keys)] = scaled.values
        return columns - self.centres

    def terms(self, columns: Array, row_by_row: bool = False) -> Array:
        """A matrix product rounds differently with the number of rows, unless `row_by_row`."""
        columns = columns[:, None] if row_by_row else columns
        nearness = _nearness(columns * self.weights, self.landmarks) - self.nearness
        kernel = nearness @ self.whitening - columns @ self.trend
        terms = np.concatenate([np.ones((*columns.shape[:-1], 1)), columns, kernel], axis=-1)
        return terms.reshape(len(columns), -1)

    def slopes(self, columns: Array, coefficients: Array) -> Array:
        """By set of coefficients, row and column: the slope of what they predict."""
        points = columns * self.weights
        linear, kernel = np.split(coefficients[:, None, 1:], [len(self.keys)], axis=2)
        pulls = _nearness(points, self.landmarks) * (kernel @ self.whitening.T)
        towards = pulls @ self.landmarks - pulls.sum(axis=2, keepdims=True) * points
        slopes: Array = linear - kernel @ self.trend.T + towards * self.weights
        return slopes


def chosen(
    sample: Table, last: Basis, relevance: Array, landmarks: int, rng: np.random.Generator
) -> Basis:
    """`relevance` is the mean squared slope of each of the last basis's columns."""
    keys, counts = np.unique(sample.keys, return_counts=True)
    is_number = keys & KIND == NUMBER
    # Ids never repeat, and what is always there says nothing.
    is_common = (counts > max(2, C.common * sample.length)) & (counts != sample.length)
    order = np.lexsort([-counts, ~is_number])
    keys = np.sort(keys[order][(is_number | is_common)[order]][:MAX_COLUMNS])
    basis = Basis(keys, np.zeros((len(keys), _QUANTILES)), np.zeros(len(keys)))
    if not len(keys):
        return basis
    order = np.lexsort([sample.values, sample.keys])
    starts, stops = (sample.keys[order].searchsorted(keys, side) for side in ("left", "right"))
    ranks = (stops - starts)[:, None] * (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    basis.quantiles = sample.values[order][starts[:, None] + ranks.astype(int)]
    columns = basis.columns(basis.scaled(sample))
    basis.centres = columns.mean(axis=0)
    columns -= basis.centres

    _add_kernel(basis, columns, last, relevance, landmarks, rng)
    return basis


def _add_kernel(
    basis: Basis,
    columns: Array,
    last: Basis,
    relevance: Array,
    count: int,
    rng: np.random.Generator,
) -> None:
    keys = basis.keys
    at, is_known = find(last.keys, keys)
    basis.weights = np.ones(len(keys))
    if is_known.any() and relevance.any():
        focused = (relevance / relevance.mean() + 1 / C.short) ** C.focus
        basis.weights[is_known] = focused[at[is_known]]
    basis.weights /= np.sqrt(columns.var(axis=0) @ basis.weights**2) + 1e-9
    points = columns * basis.weights
    landmarks = points[rng.permutation(len(points))[:count]]
    for _ in range(2 if count else 0):  # Steps of k-means.
        members = np.eye(len(landmarks))[_nearness(points, landmarks).argmax(axis=1)]
        landmarks = (members.T @ points + _JITTER * landmarks) / (members.sum(axis=0) + _JITTER)[
            :, None
        ]
    own = _nearness(landmarks, landmarks) + _JITTER * np.eye(len(landmarks))
    whitening, nearness = np.linalg.inv(np.linalg.cholesky(own)).T, _nearness(points, landmarks)
    basis.landmarks, basis.nearness = landmarks, nearness.mean(axis=0)
    basis.whitening = np.ascontiguousarray(whitening) / (
        np.sqrt((nearness @ whitening).var(axis=0).sum()) + _JITTER
    )
    kernel = (nearness - basis.nearness) @ basis.whitening
    basis.trend = np.linalg.solve(
        columns.T @ columns + C.block * np.eye(len(keys)), columns.T @ kernel
    )


def _nearness(points: Array, landmarks: Array) -> Array:
    lengths = np.vecdot(points, points)[..., None] + np.vecdot(landmarks, landmarks)
    nearness: Array = np.exp(points @ landmarks.T - lengths / 2)
    return nearness
