"""Cutting work into pieces that are short, so that none keeps the others waiting."""

import time
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeVar

from cachetools import FIFOCache

T = TypeVar("T")

TURN_SECONDS = 0.05
"""A transaction begins no more work after this long."""

_SLICE_SECONDS = 0.02
_FIRST_SLICE = 8.0, 16_000.0
"""In items and in bytes. It is small, since nothing is known yet of what they cost."""
_GROWTH = 4
_MOST_ITEMS, _MOST_BYTES = 1_000, 4_000_000


def slices(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """The first items, in slices that grow while they are quick, until a turn's time is up."""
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
        """How many items of this weight. Below 1, even one takes longer than a slice."""
        items, size = self._fits.get(kind, _FIRST_SLICE)
        return min(items, size / weight)

    def fills_a_turn(self, kind: Hashable) -> bool:
        """Whether one item did, the last time."""
        return self._fits.get(kind, _FIRST_SLICE)[0] < _SLICE_SECONDS / TURN_SECONDS

    def learn(self, kind: Hashable, count: int, weight: float, seconds: float) -> None:
        items, size = self._fits.get(kind, _FIRST_SLICE)
        fitting = count * _SLICE_SECONDS / max(seconds, 1e-6)
        self._fits[kind] = (
            min(fitting, _GROWTH * max(items, 1), _MOST_ITEMS),
            min(fitting * weight, _GROWTH * max(size, weight), _MOST_BYTES),
        )
