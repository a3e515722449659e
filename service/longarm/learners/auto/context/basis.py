"""The terms of the dense regression: a constant, the common features, and a kernel on those.

Each number is rescaled by its quantiles in a sample, which removes its unit, skew and glitches. The
kernel is Nyström's approximation: a row's Gaussian similarity to a few landmarks, whitened.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from longarm.learners.auto.arrays import TINY, Array, Indices, Mask, empty, find, no_indices
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.feature_table import FeatureTable
from longarm.learners.auto.context.features import FIELD_SHIFT, KIND, NUMBER, OF_ARM

MAX_COLUMNS = 128
_QUANTILES = 33
_JITTER = 1e-3


def _no_rows() -> Array:
    return np.zeros((0, 0))


@dataclass
class Basis:
    keys: Indices = field(default_factory=no_indices)
    """The feature key of each column, sorted."""
    quantiles: Array = field(default_factory=lambda: np.zeros((0, _QUANTILES)))
    centres: Array = field(default_factory=empty)
    weights: Array = field(default_factory=empty)
    """The weight of each column in the distance to a landmark."""
    landmarks: Array = field(default_factory=_no_rows)
    whitening: Array = field(default_factory=_no_rows)
    nearness: Array = field(default_factory=empty)
    """The sample's mean similarity to each landmark."""
    trend: Array = field(default_factory=_no_rows)
    """The part of the kernel that is linear in the columns. It is subtracted from the kernel."""

    @property
    def size(self) -> int:
        return 1 + len(self.keys) + len(self.landmarks)

    @cached_property
    def fields(self) -> Indices:
        """The field of each term. The constant has the field -2, and the kernel -1."""
        return np.concatenate([[-2], self.keys >> FIELD_SHIFT, [-1] * len(self.landmarks)]).astype(
            int
        )

    @cached_property
    def of_arm(self) -> Mask:
        """For each term, whether it is a feature of the arm."""
        return np.pad(self.keys & OF_ARM > 0, (1, len(self.landmarks)))

    @cached_property
    def _ramps(self) -> tuple[NDArray[np.complex128], Array]:
        """The piecewise linear scaling: its knots, and each knot's value, height and slope.

        A knot is a complex number, column + value * 1j. These sort by column and then by value, so
        one search serves all the columns.
        """
        knots = np.arange(len(self.keys))[:, None] + 1j * self.quantiles
        heights = _heights(self.quantiles)
        slopes = np.diff(heights, append=0) / (np.diff(self.quantiles, append=np.inf) + TINY)
        return knots.ravel(), np.array([self.quantiles, heights, slopes]).reshape(3, -1)

    def scaled(self, table: FeatureTable) -> tuple[FeatureTable, Mask]:
        """Returns the entries that have a column, with numbers scaled, and a mask of them."""
        at, is_known = find(self.keys, table.keys)
        table, (knots, ramps) = table.where(is_known), self._ramps
        numbers = table.keys & KIND == NUMBER
        at = at[is_known][numbers]
        values = np.maximum(table.values[numbers], self.quantiles[at, 0])
        starts, heights, slopes = ramps.take(knots.searchsorted(at + 1j * values, "right") - 1, 1)
        table.values[numbers] = heights + slopes * (values - starts)
        return table, is_known

    def columns(self, scaled: FeatureTable) -> Array:
        """A missing number counts as the median."""
        columns = np.zeros((scaled.length, len(self.keys)))
        columns[scaled.rows, self.keys.searchsorted(scaled.keys)] = scaled.values
        return columns - self.centres

    def terms(self, columns: Array, row_by_row: bool = False) -> Array:
        """A matrix product's rounding depends on its number of rows. `row_by_row` avoids that."""
        columns = columns[:, None] if row_by_row else columns
        nearness = _nearness(columns * self.weights, self.landmarks) - self.nearness
        kernel = nearness @ self.whitening - columns @ self.trend
        terms = np.concatenate([np.ones((*columns.shape[:-1], 1)), columns, kernel], axis=-1)
        return terms.reshape(len(columns), -1)

    def slopes(self, columns: Array, coefficients: Array) -> Array:
        """Returns the prediction's gradient, indexed by set of coefficients, row and column."""
        points = columns * self.weights
        linear, kernel = np.split(coefficients[:, None, 1:], [len(self.keys)], axis=2)
        pulls = _nearness(points, self.landmarks) * (kernel @ self.whitening.T)
        towards = pulls @ self.landmarks - pulls.sum(axis=2, keepdims=True) * points
        slopes: Array = linear - kernel @ self.trend.T + towards * self.weights
        return slopes


def chosen(
    sample: FeatureTable, last: Basis, relevance: Array, landmarks: int, rng: np.random.Generator
) -> Basis:
    """Chooses a basis for the sample. `relevance` has the mean squared slope of each column of
    `last`."""
    keys, counts = np.unique(sample.keys, return_counts=True)
    is_number = keys & KIND == NUMBER
    # Rare categories, such as ids, get no column. Nor does a category that every row has.
    is_common = (counts > max(2, C.common * sample.length)) & (counts != sample.length)
    order = np.lexsort([-counts, ~is_number])
    keys = np.sort(keys[order][(is_number | is_common)[order]][:MAX_COLUMNS])
    basis = Basis(keys, centres=np.zeros(len(keys)))
    if not len(keys):
        return basis
    order = np.lexsort([sample.values, sample.keys])
    starts, stops = (sample.keys[order].searchsorted(keys, side) for side in ("left", "right"))
    ranks = (stops - starts - 1)[:, None] * np.linspace(0, 1, _QUANTILES)
    basis.quantiles = sample.values[order][starts[:, None] + ranks.round().astype(int)]
    columns = basis.columns(basis.scaled(sample)[0])
    basis.centres = columns.mean(axis=0)
    columns -= basis.centres

    _add_kernel(basis, columns, last, relevance, landmarks, rng)
    return basis


def _heights(quantiles: Array) -> Array:
    """Returns the scaled value at each quantile.

    A skewed number is replaced by its rank. Any other number stays nearly linear.
    """
    widths = np.diff(quantiles) + TINY
    relative = widths / np.median(widths, axis=1, keepdims=True)
    is_skewed = relative[:, 1:-1].max(axis=1, keepdims=True) > C.stretch
    steps = np.where(is_skewed, 1, relative.clip(1 / C.stretch, C.stretch))
    climbed = np.pad(steps.cumsum(axis=1), [(0, 0), (1, 0)])
    climbed = (climbed - climbed.mean(axis=1, keepdims=True)) / climbed.std(axis=1, keepdims=True)
    ties = quantiles[:, None] == quantiles[..., None]
    heights: Array = np.vecdot(ties, climbed[:, None]) / ties.sum(axis=2)
    return heights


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
        focused = (relevance / relevance.mean() + C.least_relevance) ** C.focus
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
        columns.T @ columns + C.trend_ridge * np.eye(len(keys)), columns.T @ kernel
    )


def _nearness(points: Array, landmarks: Array) -> Array:
    lengths = np.vecdot(points, points)[..., None] + np.vecdot(landmarks, landmarks)
    nearness: Array = np.exp(points @ landmarks.T - lengths / 2)
    return nearness
