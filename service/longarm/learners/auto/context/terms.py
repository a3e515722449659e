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
    common: FeatureTable, rest: FeatureTable, arms: Sequence[str], is_ungrouped: Mask
) -> FeatureTable:
    """Returns all the terms of each row, whose arm is in `arms`.

    `common` has the features that have a column in the dense regression, and `rest` the others.
    """
    plain = plain_terms(common, rest, np.arange(len(arms)), arms, is_ungrouped)
    if not (factors := crossed_features(common, rest)):
        return plain
    ours, theirs = factors
    theirs = theirs.pick(ours.rows)
    at = theirs.rows
    keys, values = _product(ours.keys[at], theirs.keys), ours.values[at] * theirs.values
    return _stacked([plain, FeatureTable(len(arms), ours.rows[at], keys, values)])


def plain_terms(
    common: FeatureTable, rest: FeatureTable, rows: Indices, arms: Sequence[str], is_ungrouped: Mask
) -> FeatureTable:
    """Returns the terms that are not products of two features. `rows` gives each arm's row."""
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
    return _stacked(parts)


def crossed_features(
    common: FeatureTable, rest: FeatureTable
) -> tuple[FeatureTable, FeatureTable] | None:
    """Returns the features of each row's context and of its arm that are multiplied, if any."""
    rest = rest.where(rest.keys & KIND != NUMBER)
    if not ((common.keys & OF_ARM).any() or (rest.keys & OF_ARM).any()):
        return None
    both = _stacked([common, rest])
    both = both.where(both.rows.argsort(kind="stable"))
    of_arm = both.keys & OF_ARM > 0
    return both.where(~of_arm).first(MAX_CROSSED), both.where(of_arm).first(MAX_CROSSED)


def terms_by_arm_feature(
    ours: FeatureTable, theirs: FeatureTable, arms_per_offer: int
) -> tuple[FeatureTable, Indices]:
    """Crosses each offer's context with each feature that any of its arms has, at the value 1.

    The arms of an offer mostly have the same features, so these terms are far fewer than those of
    all the arms. Both tables have a row for each arm. Also returns the new row of each of `theirs`.
    """
    distinct, codes = np.unique(theirs.keys, return_inverse=True)
    pairs = theirs.rows // arms_per_offer * len(distinct) + codes
    _, first, places = np.unique(pairs, return_index=True, return_inverse=True)
    ours = ours.pick(theirs.rows[first])
    keys = _product(ours.keys, theirs.keys[first][ours.rows])
    return FeatureTable(len(first), ours.rows, keys, ours.values), places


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


def _stacked(tables: Sequence[FeatureTable]) -> FeatureTable:
    """Concatenates the tables' entries. The result is not sorted by row."""
    rows = np.concatenate([table.rows for table in tables])
    keys = np.concatenate([table.keys for table in tables])
    return FeatureTable(
        tables[0].length, rows, keys, np.concatenate([table.values for table in tables])
    )
