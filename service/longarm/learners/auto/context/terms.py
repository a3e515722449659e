"""Builds the sparse terms of a row: all that the dense regression has no coefficient for."""

from collections.abc import Sequence

import numpy as np

from longarm.learners.auto.arrays import Indices, Mask
from longarm.learners.auto.context.feature_table import FeatureTable
from longarm.learners.auto.context.features import (
    FIELD_SHIFT,
    KIND,
    LEADING_NUMBERS,
    NUMBER,
    OF_ARM,
    FeatureRow,
    text_part,
)

MAX_CROSSED = LEADING_NUMBERS
"""The most features of a context, and of an arm, that are multiplied with each other."""

_NAME = 1 << FIELD_SHIFT


def sparse_terms(
    common: FeatureTable, rest: FeatureTable, rows: Indices, arms: Sequence[str], is_ungrouped: Mask
) -> FeatureTable:
    """Returns a row of terms for each arm in `arms`.

    `common` has the features that have a column in the dense regression, and `rest` the others.
    `rows` gives each arm's row in both.
    """
    rest = rest.where(rest.keys & KIND != NUMBER)
    parts = [rest.pick(rows)]
    by_name = [parts[0]] if len(rest.keys) else []
    if is_ungrouped.any():
        by_name.append(
            common.where(common.keys & KIND != NUMBER).pick(np.where(is_ungrouped, rows, -1))
        )
    if by_name:
        parts_of = {arm: text_part(arm) | _NAME for arm in set(arms)}
        names, own = np.array([parts_of[arm] for arm in arms]), _stacked(by_name)
        own = own.where(own.keys & OF_ARM == 0)
        parts.append(
            FeatureTable(own.length, own.rows, _product(own.keys, names[own.rows]), own.values)
        )
    if (common.keys & OF_ARM).any() or (rest.keys & OF_ARM).any():
        both = _stacked([common, rest])
        parts.append(_crossed(both.where(both.rows.argsort(kind="stable"))).pick(rows))
    return _stacked(parts)


def possible_keys(row: FeatureRow, arm: str) -> Indices:
    """Returns the keys of all terms that the context's categories can have made with this arm."""
    keys = row.arrays()[0]
    ours = keys[(keys & OF_ARM == 0) & (keys & KIND != NUMBER)]
    theirs = np.append(keys[keys & OF_ARM > 0], text_part(arm) | _NAME)
    return np.append(ours, _product(ours[:, None], theirs))


def _product(keys: Indices, others: Indices) -> Indices:
    """Returns the key of the product of two features. Its field depends only on their fields."""
    fields = ((keys >> FIELD_SHIFT) * 40_503 + (others >> FIELD_SHIFT)) & 0x7FFF_FFFF
    parts = ((keys & 0xFFFF_FFFF) * 1_000_003 + others) & 0xFFFF_FFF8
    products: Indices = fields << FIELD_SHIFT | parts | OF_ARM
    return products


def _crossed(table: FeatureTable) -> FeatureTable:
    of_arm = table.keys & OF_ARM > 0
    ours = table.where(~of_arm).first(MAX_CROSSED)
    theirs = table.where(of_arm).first(MAX_CROSSED).pick(ours.rows)
    at = theirs.rows
    keys = _product(ours.keys[at], theirs.keys)
    return FeatureTable(table.length, ours.rows[at], keys, ours.values[at] * theirs.values)


def _stacked(tables: Sequence[FeatureTable]) -> FeatureTable:
    """Concatenates the tables' entries. The result is not sorted by row."""
    rows = np.concatenate([table.rows for table in tables])
    keys = np.concatenate([table.keys for table in tables])
    return FeatureTable(
        tables[0].length, rows, keys, np.concatenate([table.values for table in tables])
    )
