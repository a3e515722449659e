"""Turns the arms' fixed features into the columns of a regression on the arms' means.

Each category gets a column. A number gets a line plus a smooth curve, made of cosines of its rank,
so that arms with neighbouring values learn from each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, empty, find, no_indices
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.feature_table import FeatureTable
from longarm.learners.auto.context.features import (
    CATEGORY,
    EMPTY,
    FIELD_SHIFT,
    KIND,
    NUMBER,
    FeatureRow,
)

MAX_COLUMNS = 128
MAX_ROW_BYTES = 8 * 64
"""The most bytes of keys for one arm. Past either limit, the context's regression takes over."""


class _Number(NamedTuple):
    key: int
    values: Array
    """The distinct values, sorted."""
    harmonics: int

    def columns(self, table: FeatureTable) -> Array:
        """A missing number counts as the median."""
        values, own = np.full(table.length, np.median(self.values)), table.keys == self.key
        values[table.rows[own]] = table.values[own]
        line = (values.clip(*self.values[[0, -1]]) - self.values.mean()) / self.values.std()
        ranks = np.interp(values, self.values, np.linspace(0, np.pi, len(self.values)))
        frequencies = np.arange(1, self.harmonics + 1)
        curve = np.cos(ranks[:, None] * frequencies) * frequencies**-C.smoothness
        return np.column_stack([line, curve])


@dataclass(frozen=True)
class ArmDesign:
    categories: Indices = field(default_factory=no_indices)
    numbers: Sequence[_Number] = ()
    fields: Indices = field(default_factory=no_indices)
    """The field of each column. Columns of one field share a prior variance."""
    centres: Array = field(default_factory=empty)
    matrix: Array = field(default_factory=lambda: np.zeros((0, 0)))
    """The centred columns, with a row for each known arm."""
    is_complete: bool = True
    """False if the features need more than `MAX_COLUMNS` columns."""

    @classmethod
    def of(cls, rows: Sequence[FeatureRow]) -> "ArmDesign":
        if rows.count(EMPTY) == len(rows):
            return cls(matrix=np.zeros((len(rows), 0)))
        table = FeatureTable.of(rows)
        keys, counts = np.unique(table.keys, return_counts=True)
        # A category that only one arm has is part of that arm's own mean, and a category that all
        # arms have carries no information.
        categories = keys[(keys & KIND == CATEGORY) & (counts > 1) & (counts < len(rows))]
        found = {
            key: np.unique(table.values[table.keys == key])
            for key in keys[keys & KIND == NUMBER][: MAX_COLUMNS + 1].tolist()
        }
        found = {key: values for key, values in found.items() if values.std() > 0}
        if (spare := MAX_COLUMNS - len(categories) - len(found)) < 0:
            return cls(matrix=np.zeros((len(rows), 0)), is_complete=False)
        most = min(C.harmonics, spare // max(len(found), 1))
        numbers = [_Number(key, one, min(most, len(one) - 1)) for key, one in found.items()]
        fields = (2 * (categories >> FIELD_SHIFT)).tolist()
        for number in numbers:
            line = 2 * (number.key >> FIELD_SHIFT)
            fields += [line, *[line + 1] * number.harmonics]
        design = cls(categories, numbers, np.array(fields, np.int64), np.zeros(len(fields)))
        matrix = design.columns(rows)
        return replace(design, centres=matrix.mean(axis=0), matrix=matrix - matrix.mean(axis=0))

    def columns(self, rows: Sequence[FeatureRow]) -> Array:
        table, indicators = FeatureTable.of(rows), np.zeros((len(rows), len(self.categories)))
        at, is_known = find(self.categories, table.keys)
        indicators[table.rows[is_known], at[is_known]] = 1
        parts = [indicators, *(number.columns(table) for number in self.numbers)]
        columns: Array = np.hstack(parts) - self.centres
        return columns
