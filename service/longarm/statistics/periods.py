"""Sums by the time at which decisions were made, in a bounded number of periods.

An outcome joins the period of its decision, however late it comes. Periods are short at the start
of a run, where a learner moves traffic fastest, and at its end, where a change must show soon.
"""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol, Self, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from longarm.common.instants import Instant

Places = NDArray[np.intp]
Integers = NDArray[np.int64]

_SHORTEST = 32


class Addable(Protocol):
    def __add__(self, other: Self) -> Self: ...


S = TypeVar("S", bound=Addable)


class Period(Struct, Generic[S], array_like=True, frozen=True):
    start: Instant
    end: Instant
    count: int
    sums: S

    def __add__(self, other: "Period[S]") -> "Period[S]":
        start, end = min(self.start, other.start), max(self.end, other.end)
        return Period(start, end, self.count + other.count, self.sums + other.sums)


def with_rows(
    periods: Sequence[Period[S]],
    times: Integers,
    counts: Integers,
    sum_of: Callable[[Places], S],
) -> list[Period[S]]:
    """`sum_of` gives the sums of the rows at some places in `times`. A row counts 1 or -1."""
    found, ends = list(periods), np.array([period.end for period in periods], np.int64)
    newest = len(found) - bool(found and found[-1].count < _SHORTEST)
    places = np.minimum(ends.searchsorted(times), newest)
    for at in set(places.tolist()):
        own = np.flatnonzero(places == at)
        span = times[own]
        period = Period(int(span.min()), int(span.max()), int(counts[own].sum()), sum_of(own))
        found[at : at + 1] = [found[at] + period if at < len(periods) else period]
    return found


def at_most(limit: int, periods: Sequence[Period[S]]) -> list[Period[S]]:
    """Joins the neighbours that are shortest for their distance from both ends."""
    found = list(periods)
    while len(found) > limit:
        counts = np.array([period.count for period in found])
        before, joined = (counts.cumsum() - counts)[:-1], counts[:-1] + counts[1:]
        distance = np.minimum(before, counts.sum() - before - joined)
        at = int((joined / (distance + _SHORTEST)).argmin())
        found[at : at + 2] = [found[at] + found[at + 1]]
    return found


def in_order(*several: Sequence[Period[S]]) -> list[Period[S]]:
    return sorted((one for periods in several for one in periods), key=lambda one: one.end)
