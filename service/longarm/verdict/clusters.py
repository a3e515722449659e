"""The design effect: the factor by which a variance grows because the same subjects return.

Subjects are hashed into buckets. All of a subject's visits fall into one bucket, so the buckets are
independent even though the visits are correlated (Chamandy and others, "Estimating uncertainty for
massive data streams", 2012). The design effect is the variance between the buckets, divided by the
variance that independent decisions would give.
"""

import math
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from longarm.common.arrays import Floats, Ints
from longarm.verdict.estimates import divide
from longarm.verdict.tally import places

BUCKETS = 512
COUNT, TOTAL, SQUARES = range(3)
"""The kinds of unweighted sum. A bucket has `COUNT` and `TOTAL`, followed by the counts of any
other units that a mean can be taken over, such as subjects."""

_SCATTER = 0x9E3779B1
_MIN_BUCKETS = 16
_MAX_CELLS = 4_096
_SIGNIFICANT_Z = 3.0
"""A design effect within this many standard errors of 1 is set to 1, so that it adds no noise."""


def subject_hashes(subjects: Sequence[str | None], numbers: Ints) -> Ints:
    """A 16-bit hash of each request's subject, so short that it identifies nobody. A request that
    has no subject counts as a new person, and is hashed by its number."""
    if any(subjects):
        pairs = zip(subjects, numbers.tolist(), strict=True)
        numbers = np.array([crc32(one.encode()) if one else number for one, number in pairs])
    found: Ints = numbers * _SCATTER >> 16 & 0xFFFF
    return found


def bucket_of(subject: str | None, number: int) -> int:
    return int(subject_hashes([subject], np.array([number]))[0]) % BUCKETS


def if_significant(effects: Floats, buckets: int = BUCKETS) -> Floats:
    """The design effects, with 1 in place of those that noise among so many buckets explains."""
    return np.where(effects > 1 + _SIGNIFICANT_Z * math.sqrt(2 / buckets), effects, 1.0)


class Clusters(Struct, frozen=True):
    names: list[str] = []
    plain: Floats = field(default_factory=lambda: np.zeros((3, 0)))
    """`[kind, column]`"""
    buckets: Floats = field(default_factory=lambda: np.zeros((2, 0, BUCKETS)))
    """`[kind, column, bucket]`"""

    def with_rows(
        self,
        names: Sequence[str],
        columns: Ints,
        buckets: NDArray[np.uint16],
        terms: Floats,
        kept: list[str],
    ) -> "Clusters":
        """Add rows, and drop every column whose name is not in `kept`.

        `terms[kind, row]` holds each row's multiplicity, then its outcome times that multiplicity,
        then any other units. `columns` gives each row's index in `names`.
        """
        width = self._width
        while width > _MIN_BUCKETS and width * len(kept) > _MAX_CELLS:
            width //= 2
        cells, size = columns * width + buckets % width, len(names) * width
        new = np.array([np.bincount(cells, kind, size) for kind in terms], float)
        squares = np.bincount(columns, terms[COUNT] * terms[TOTAL] ** 2, len(names))
        new = new.reshape(len(terms), len(names), width)
        parts = [(names, np.array([*new[:SQUARES].sum(axis=2), squares]), new)]
        if self.names:
            folded = self.buckets.reshape(len(terms), len(self.names), -1, width).sum(axis=2)
            parts.append((self.names, self.plain, folded))
        plain, sums, known = (
            np.zeros((3, len(kept))),
            np.zeros((len(terms), len(kept), width)),
            set(kept),
        )
        for own_names, own_plain, own_sums in parts:
            stays = [name in known for name in own_names]
            at = places([name for name in own_names if name in known], kept)
            plain[:, at] += own_plain[:, stays]
            sums[:, at] += own_sums[:, stays]
        return Clusters(kept, plain, sums)

    def of_means(self, names: Sequence[str]) -> Floats:
        """The design effect of each named column's mean."""
        residuals, independent = self._residuals(names, COUNT)
        return if_significant(divide((residuals**2).sum(axis=1), independent), self._width)

    def of_gaps(self, name: str, others: Sequence[str], unit: int = COUNT) -> Floats:
        """The design effect of the gap between `name` and each of `others`.

        With a `unit` other than decisions, the baseline is the variance of independent decisions,
        rescaled to that unit. The result can then be well below 1.
        """
        residuals, independent = self._residuals([name, *others], unit)
        spread = ((residuals[1:] - residuals[0]) ** 2).sum(axis=1)
        effects = divide(spread, independent[1:] + independent[0])
        if unit == COUNT:
            return if_significant(effects, self._width)
        return np.where(effects, effects, 1)

    def _residuals(self, names: Sequence[str], unit: int) -> tuple[Floats, Floats]:
        """Each bucket's contribution to the error of each mean, and the variance that each mean
        would have if all decisions were independent."""
        if not set(names) <= set(self.names):
            return np.zeros((len(names), 1)), np.zeros(len(names))
        at = places(names, self.names)
        (count, total, squares), units = self.plain[:, at], self.buckets[unit, at]
        all_units = units.sum(axis=1)
        residuals = self.buckets[TOTAL, at] - units * divide(total, all_units)[:, None]
        spread = squares - divide(total**2, count)
        return divide(residuals, all_units[:, None]), divide(
            spread * (spread > 1e-12 * squares), all_units**2
        )

    @property
    def _width(self) -> int:
        return int(self.buckets.shape[2])
