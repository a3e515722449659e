"""The columns of the regression: a feature of the context, one of the arm, or their product."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.context.feature_tracker import Feature
from longarm.learners.auto.context.features import Flat, field_of
from longarm.learners.auto.exploration import Array

MAX_TERMS = 72
# Products are many, so they leave room for the features that turn up later.
_MAX_TERMS_WITH_PRODUCTS = 56
_MOST_SCALES = 6.0

ONE = Feature("\0 ", centre=1.0)
"""Stands for no feature."""


class Term(NamedTuple):
    context: Feature = ONE
    arm: Feature = ONE

    @property
    def names(self) -> tuple[str, str]:
        return self.context.name, self.arm.name

    @property
    def field(self) -> tuple[str, str]:
        return field_of(self.context.name), field_of(self.arm.name)

    @property
    def is_product(self) -> bool:
        return ONE not in self


class Terms:
    """An ordered list of terms, of which the first is the constant."""

    def __init__(self, terms: Sequence[Term] = (Term(),)) -> None:
        self.all = tuple(terms)
        self._of_context = _Reader([term.context for term in terms])
        self._of_arms = _Reader([term.arm for term in terms])
        numbers: dict[tuple[str, str], int] = {}
        self.fields = np.array([numbers.setdefault(term.field, len(numbers)) for term in terms])
        """For each term, a number that it shares with the others of its field."""
        self.may_differ_by_arm = np.array([term.arm == ONE for term in terms])

    def __len__(self) -> int:
        return len(self.all)

    def values(self, context: Flat, arms: Sequence[Flat]) -> Array:
        """A row for each arm."""
        return self._of_context.read([context]) * self._of_arms.read(arms)

    def candidates(self, of_context: Sequence[Feature], of_arms: Sequence[Feature]) -> list[Term]:
        """The terms that are not yet here: single features, then products of those that are."""
        present = {term.names for term in self.all}
        singles = [Term(arm=f) for f in of_arms] + [Term(context=f) for f in of_context]
        return [term for term in (*singles, *self._products()) if term.names not in present]

    def _products(self) -> Iterator[Term]:
        singles = [term for term in self.all[1:] if not term.is_product]
        of_arms = [term.arm for term in singles if term.context == ONE]
        return (Term(term.context, arm) for term in singles if term.arm == ONE for arm in of_arms)


def admitted(candidates: Sequence[Term], taken: int) -> list[Term]:
    """Those that there is room for, beside the `taken` places."""
    chosen: list[Term] = []
    for term in candidates:
        if taken + len(chosen) < (_MAX_TERMS_WITH_PRODUCTS if term.is_product else MAX_TERMS):
            chosen.append(term)
    return chosen


class _Reader:
    """Standardises features. A missing number counts as typical, and a wild one is clipped."""

    def __init__(self, features: Sequence[Feature]) -> None:
        distinct = [ONE, *dict.fromkeys(feature for feature in features if feature != ONE)]
        self._columns = np.array([distinct.index(feature) for feature in features])
        self._names = [feature.name for feature in distinct]
        self._defaults = [feature.centre for feature in distinct]
        self._centres = np.array([0.0, *self._defaults[1:]])
        self._scales = np.array([feature.scale for feature in distinct])

    def read(self, flats: Sequence[Flat]) -> Array:
        if len(self._names) == 1:
            return np.ones((len(flats), 1))
        values = np.array([list(map(flat.get, self._names, self._defaults)) for flat in flats])
        standard = np.minimum((values - self._centres) / self._scales, _MOST_SCALES)
        columns: Array = np.maximum(standard, -_MOST_SCALES).take(self._columns, axis=1)
        return columns
