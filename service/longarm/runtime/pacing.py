"""Cuts work into short slices, so that no task keeps the others waiting."""

import time
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeVar

from cachetools import FIFOCache

T = TypeVar("T")

TURN_SECONDS = 0.05
"""A transaction starts no further work after this long."""

_SLICE_SECONDS = 0.02
_FIRST_SLICE = 8.0, 16_000.0
"""The first slice's items and bytes. It is small, since their cost is not known yet."""
_GROWTH = 2
"""Slices grow slowly, since the cost of feedback that is held for sorting shows only later."""
_MOST_ITEMS, _MOST_BYTES = 1_000, 4_000_000


def slices(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Yield slices of the items, growing while they are quick, and stop when a turn's
    time is up.
    """
    start, size, now = 0, 1, time.monotonic()
    until = now + TURN_SECONDS
    while start < len(items) and now < until:
        yield items[start : start + size]
        before, now = now, time.monotonic()
        start += size
        size *= _GROWTH if (now - before) * _GROWTH < _SLICE_SECONDS else 1


class SliceSizer:
    """Learns how many items, and how many bytes, of each kind of work fit into a slice."""

    def __init__(self) -> None:
        self._fits: FIFOCache[Hashable, tuple[float, float]] = FIFOCache(10_000)

    def fitting(self, kind: Hashable, weight: float) -> float:
        """How many items of `weight` bytes fit into a slice. Below 1, even one item
        takes longer.
        """
        items, size = self._fits.get(kind, _FIRST_SLICE)
        return min(items, size / weight)

    def fills_a_turn(self, kind: Hashable) -> bool:
        """Whether a single item of this kind took a whole turn the last time."""
        return self._fits.get(kind, _FIRST_SLICE)[0] < _SLICE_SECONDS / TURN_SECONDS

    def learn(self, kind: Hashable, count: int, weight: float, seconds: float) -> None:
        items, size = self._fits.get(kind, _FIRST_SLICE)
        fitting = count * _SLICE_SECONDS / max(seconds, 1e-6)
        self._fits[kind] = (
            min(fitting, _GROWTH * max(items, 1), _MOST_ITEMS),
            min(fitting * weight, _GROWTH * max(size, weight), _MOST_BYTES),
        )
