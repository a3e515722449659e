"""Counts of outcomes by day, arm and rounded value, from which percentiles are read.

An outcome is rounded to a few significant bits. A percentile therefore has a small relative error
at any scale, whole numbers up to 64 are exact, and a corrected outcome can be taken out again.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from msgspec import Struct

from longarm.common.arrays import Floats, Ints

Counts = dict[float, int]

LONG_AGO = -1
"""The day under which imported outcomes, and days that were merged to save room, are counted."""

_MAX_CLASSES = 8_000
_DOMINANCE = 4
_MIN_OTHERS = 10


class Histogram(Struct, frozen=True):
    days: dict[int, dict[str, Counts]] = {}
    bits: int = 6

    def with_rows(
        self, arms: Sequence[str], played: Ints, days: Ints, outcomes: Floats, multiplicity: Floats
    ) -> "Histogram":
        """Add outcomes. `played` holds indexes into `arms`."""
        sizes, size = np.unique(_rounded(outcomes, self.bits), return_inverse=True)
        found = dict(self.days)
        for day in sorted(set(days.tolist())):
            own = days == day
            cells, cell = np.unique(played[own] * len(sizes) + size[own], return_inverse=True)
            counts = np.rint(np.bincount(cell, multiplicity[own])).astype(int).tolist()
            names, values = (cells // len(sizes)).tolist(), sizes[cells % len(sizes)].tolist()
            by_arm = found[day] = dict(found.get(day, {}))
            for at in dict.fromkeys(names):
                by_arm[arms[at]] = dict(by_arm.get(arms[at], {}))
            for at, value, count in zip(names, values, counts, strict=True):
                classes = by_arm[arms[at]]
                classes[value] = classes.get(value, 0) + count
        return Histogram(found, self.bits)

    def within_bounds(self, arms: Collection[str] | None) -> "Histogram":
        """Drop all but these arms, and shrink to the size limit: first by merging the earliest
        days, and then by rounding more coarsely."""
        days = {
            day: {arm: counts for arm, counts in by_arm.items() if arms is None or arm in arms}
            for day, by_arm in sorted(self.days.items())
        }
        bits = self.bits
        while sum(len(one) for by_arm in days.values() for one in by_arm.values()) > _MAX_CLASSES:
            if earliest := [day for day in days if day != LONG_AGO][:1]:
                days[LONG_AGO] = _joined([days.pop(LONG_AGO, {}), days.pop(earliest[0])], bits)
            elif bits > 2:
                days[LONG_AGO] = _joined([days[LONG_AGO]], bits := bits - 1)
            else:
                break
        return Histogram(days, bits)

    def in_order(self) -> "Histogram":
        """The same counts with sorted keys, so that the order of arrival leaves no trace."""
        days = {
            day: {arm: dict(sorted(counts.items())) for arm, counts in sorted(by_arm.items())}
            for day, by_arm in self.days.items()
        }
        return Histogram(days, self.bits)

    def counts(self, first_day: float = -math.inf, last_day: float = math.inf) -> dict[str, Counts]:
        return _joined(
            (one for day, one in self.days.items() if first_day <= day <= last_day), None
        )

    def holds(self, arm: str, outcome: float) -> bool:
        size = float(_rounded(np.array(outcome), self.bits))
        return sum(by_arm.get(arm, {}).get(size, 0) for by_arm in self.days.values()) > 0


def percentiles(counts: Mapping[float, int], ranks: Sequence[int]) -> list[float] | None:
    """For each rank, the smallest outcome that at least that percentage do not exceed."""
    sizes = sorted(size for size, count in counts.items() if count > 0)
    if not sizes:
        return None
    running = np.cumsum([counts[size] for size in sizes])
    return [sizes[at] for at in (100 * running).searchsorted(np.array(ranks) * running[-1])]


def dominates_variance(counts: Mapping[float, int], outcome: float) -> bool:
    """Whether this outcome, which is among the counts, causes most of their variance."""
    sizes, rest = np.array(list(counts), float), np.array(list(counts.values()), float)
    if not (middle := percentiles(counts, [50])):
        return False
    distances, at = sizes - middle[0], np.abs(sizes - outcome).argmin()
    rest[at] -= 1
    is_known = rest[distances != 0].sum() >= _MIN_OTHERS
    return bool(is_known and distances[at] ** 2 > _DOMINANCE * (rest @ distances**2))


def _rounded(outcomes: Floats, bits: int) -> Floats:
    fraction, exponent = np.frexp(outcomes)
    found: Floats = np.ldexp(np.rint(fraction * 2**bits), exponent - bits) + 0.0
    return found


def _joined(parts: Iterable[Mapping[str, Counts]], bits: int | None) -> dict[str, Counts]:
    found: dict[str, Counter[float]] = {}
    for by_arm in parts:
        for arm, counts in by_arm.items():
            own = found.setdefault(arm, Counter())
            sizes = (
                list(counts) if bits is None else _rounded(np.array(list(counts)), bits).tolist()
            )
            for size, count in zip(sizes, counts.values(), strict=True):
                own[size] += count
    return {arm: dict(counts) for arm, counts in found.items()}
