"""Array types, and the few operations that several parts share."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from longarm.learners.auto.constants import C

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

AnyArray = TypeVar("AnyArray", bound=NDArray[Any])

TINY = 1e-100
"""Added to a divisor to keep it above 0. It is large enough that the quotient can be squared."""


def empty() -> Array:
    return np.zeros(0)


def no_indices() -> Indices:
    return np.zeros(0, np.int64)


def appended(older: AnyArray, newer: AnyArray, most: int) -> AnyArray:
    """Joins two arrays, and keeps the last `most` items."""
    latest: AnyArray = np.concatenate([older, newer])[-most:]  # type: ignore[assignment]
    return latest


def totals(places: Indices, values: Array | Mask, count: int) -> Array:
    """Sums the values by their index in `places`."""
    return np.bincount(places, values, count)  # type: ignore[return-value]


def clip(values: Array, radius: Array | float) -> Array:
    return np.minimum(np.maximum(values, -radius), radius)


def find(known: Indices, keys: Indices) -> tuple[Indices, Mask]:
    """Looks up `keys` in the sorted array `known`. Returns their positions and which were found."""
    if not len(known):
        return np.zeros_like(keys), np.zeros(keys.shape, bool)
    at = np.minimum(known.searchsorted(keys), len(known) - 1)
    return at, known[at] == keys


def widened(prior: Array, estimate: Array, error: Array) -> Array:
    """Widens the prior variance for estimates that lie far from the rest.

    This imitates a heavy-tailed prior, which does not shrink a clear exception towards the others.
    """
    return prior + np.maximum(estimate * estimate - C.standout**2 * (prior + error), 0)
