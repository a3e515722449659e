"""Many rows of features, stored as a sparse matrix in three flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, Mask, empty, no_indices
from longarm.learners.auto.context.features import FeatureRow


@dataclass
class FeatureTable:
    length: int = 0
    rows: Indices = field(default_factory=no_indices)
    """The row of each entry, in ascending order."""
    keys: Indices = field(default_factory=no_indices)
    values: Array = field(default_factory=empty)

    @classmethod
    def of(cls, rows: Sequence[FeatureRow]) -> "FeatureTable":
        keys, values = zip(*rows, strict=True)
        numbers = np.arange(len(rows)).repeat([len(packed) // 8 for packed in keys])
        return cls(len(rows), numbers, *FeatureRow(b"".join(keys), b"".join(values)).arrays())

    def where(self, wanted: Mask | Indices | slice) -> "FeatureTable":
        return FeatureTable(self.length, self.rows[wanted], self.keys[wanted], self.values[wanted])

    def first(self, count: int) -> "FeatureTable":
        """Keeps the first `count` entries of each row."""
        return self.where(np.arange(len(self.rows)) - self.rows.searchsorted(self.rows) < count)

    def first_rows(self, count: int) -> "FeatureTable":
        at = self.rows.searchsorted(count)
        return FeatureTable(
            min(self.length, count), self.rows[:at], self.keys[:at], self.values[:at]
        )

    def last_rows(self, count: int) -> "FeatureTable":
        dropped = max(0, self.length - count)
        at = self.rows.searchsorted(dropped)
        return FeatureTable(
            self.length - dropped, self.rows[at:] - dropped, self.keys[at:], self.values[at:]
        )

    def followed_by(self, other: "FeatureTable") -> "FeatureTable":
        return FeatureTable(
            self.length + other.length,
            np.concatenate([self.rows, other.rows + self.length]),
            np.concatenate([self.keys, other.keys]),
            np.concatenate([self.values, other.values]),
        )

    def pick(self, rows: Indices) -> "FeatureTable":
        """Returns a table of these rows, which may repeat."""
        starts = self.rows.searchsorted(rows)
        counts = self.rows.searchsorted(rows, "right") - starts
        numbers = np.arange(len(rows)).repeat(counts)
        at = np.arange(len(numbers)) + (starts + counts - counts.cumsum())[numbers]
        return FeatureTable(len(rows), numbers, self.keys[at], self.values[at])
