"""Keeps what is read or deleted at once within a number of bytes."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate


def fitting(sizes: Iterable[int], room: float) -> int:
    """How many of the first rows to take so that their sizes fill `room`.

    The row that overflows it is included, so a page always makes progress.
    """
    totals = list(accumulate(sizes))
    return min(bisect_right(totals, room) + 1, len(totals))
