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
"""Keeps a divisor above 0. No ratio to it overflows when squared."""


def empty() -> Array:
    return np.zeros(0)


def no_indices() -> Indices:
    return np.zeros(0, np.int64)


def appended(older: AnyArray, newer: AnyArray, most: int) -> AnyArray:
    latest: AnyArray = np.concatenate([older, newer])[-most:]  # type: ignore[assignment]
    return latest


def totals(places: Indices, values: Array | Mask, count: int) -> Array:
    """The sum of the values at each place."""
    return np.bincount(places, values, count)  # type: ignore[return-value]


def clip(values: Array, radius: Array | float) -> Array:
    return np.minimum(np.maximum(values, -radius), radius)


def find(known: Indices, keys: Indices) -> tuple[Indices, Mask]:
    """Where each key stands among sorted ones, and whether it is there at all."""
    if not len(known):
        return np.zeros_like(keys), np.zeros(keys.shape, bool)
    at = np.minimum(known.searchsorted(keys), len(known) - 1)
    return at, known[at] == keys


def widened(prior: Array, estimate: Array, error: Array) -> Array:
    """A prior variance with heavy tails: what stands far from the crowd is not drawn to it."""
    return prior + np.maximum(estimate * estimate - C.standout**2 * (prior + error), 0)
