"""Cuts work into short slices, so that no task keeps the others waiting."""

import time
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from cachetools import FIFOCache

T = TypeVar("T")

TURN_SECONDS = 0.05
"""A transaction starts no further work after this long."""

_SLICE_SECONDS = 0.02
_STALL_SECONDS = 0.2
"""A slice of quick items can still take this long, if it sets off work that was put off."""
_GROWTH = 2
"""Slices grow slowly, since the cost of feedback that is held for sorting shows only later."""
_MOST_ITEMS, _MOST_BYTES = 1_000, 4_000_000


class _Pace(NamedTuple):
    items: float
    size: float
    """The items and the bytes that fit into a slice."""
    is_slow: bool = False


_FIRST_SLICE = _Pace(8, 16_000)
"""The first slice is small, since the cost of its items is not known yet."""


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
        self._fits: FIFOCache[Hashable, _Pace] = FIFOCache(10_000)

    def fitting(self, kind: Hashable, weight: float) -> float:
        """How many items of `weight` bytes fit into a slice. Below 1, even one item
        takes longer.
        """
        items, size, _ = self._fits.get(kind, _FIRST_SLICE)
        return min(items, size / weight)

    def fills_a_turn(self, kind: Hashable) -> bool:
        """Whether the last slice of this kind stalled, or took a whole turn for each item."""
        return self._fits.get(kind, _FIRST_SLICE).is_slow

    def learn(self, kind: Hashable, count: int, weight: float, seconds: float) -> None:
        items, size, _ = self._fits.get(kind, _FIRST_SLICE)
        fitting = count * _SLICE_SECONDS / max(seconds, 1e-6)
        is_slow = seconds > min(count * TURN_SECONDS, _STALL_SECONDS)
        self._fits[kind] = _Pace(
            min(fitting, _GROWTH * max(items, 1), _MOST_ITEMS),
            min(fitting * weight, _GROWTH * max(size, weight), _MOST_BYTES),
            is_slow,
        )
