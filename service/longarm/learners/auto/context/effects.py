"""Learns how far a context and an arm's features move the loss from that arm's own mean.

The dense regression explains what it can, and the sparse one what that leaves. Each outcome is
used as its prediction plus its clipped residual: the one-pass Huber update of Hvt-UCB.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, clip, find
from longarm.learners.auto.context import features
from longarm.learners.auto.context.dense import Dense
from longarm.learners.auto.context.features import KIND, NUMBER, OF_ARM, Row
from longarm.learners.auto.context.huber import Huber
from longarm.learners.auto.context.sparse import Sparse
from longarm.learners.auto.context.table import Table
from longarm.learners.auto.context.terms import sparse_terms
from longarm.learners.auto.noise import Noise
from longarm.learners.base import Offer
from longarm.learners.randomness import Randomness


class Played(NamedTuple):
    table: Table
    arms: Sequence[str]
    sparse_terms: Table
    effects: Array
    usual_effects: Array
    """Those of each arm, over its past outcomes."""


@dataclass
class Context:
    dense: Dense = field(default_factory=Dense)
    sparse: Sparse = field(default_factory=Sparse)
    huber: Huber = field(default_factory=Huber)

    @property
    def is_in_use(self) -> bool:
        return self.dense.outcomes > 0

    def of_offers(self, offers: Sequence[Offer], arms: Sequence[str]) -> tuple[Array, Array]:
        """The mean and the variance of the effect, for each arm of each offer in turn."""
        groups = self.dense.groups_of(arms)
        table, rows = _read(offers)
        common = self.dense.basis.scaled(table)
        terms = self._dense_terms(common)[rows]
        effects, doubts = self.dense.effects(terms, groups), self.dense.doubts(terms, groups)
        if not self.sparse.is_idle:
            sparse = self._sparse_terms(table, common, rows, arms, groups)
            means, variances = self.sparse.posterior(sparse.keys)
            effects += np.bincount(sparse.rows, means * sparse.values, len(arms))
            deciding = variances * sparse.values**2 * (sparse.keys & OF_ARM > 0)
            doubts += np.bincount(sparse.rows, deciding, len(arms))
        return effects, self.dense.noise * doubts

    def meet(self, rows: Sequence[Row], arms: Sequence[str]) -> Played:
        """What is predicted of some outcomes, before they are learned."""
        if not (self.is_in_use or any(len(row.keys) for row in rows)):
            return Played(Table(), arms, Table(), np.zeros(len(rows)), np.zeros(len(rows)))
        table, groups = Table.of(rows), self.dense.groups_of(arms)
        common = self.dense.basis.scaled(table)
        terms = self._dense_terms(common)
        sparse = self._sparse_terms(table, common, np.arange(len(rows)), arms, groups)
        parts = self.sparse.posterior(sparse.keys)[0] * sparse.values
        effects = self.dense.effects(terms, groups) + np.bincount(sparse.rows, parts, len(rows))
        return Played(table, arms, sparse, effects, self.dense.usual_effects()[groups])

    def learn(
        self,
        played: Played,
        bases: Array,
        residuals: Array,
        noise: Noise,
        familiarity: float,
        randomness: Randomness,
    ) -> dict[str, float]:
        """A loss is its base, its predicted effect and its residual.

        Gives how much more of each arm's past losses the features now explain.
        """
        if not played.table.length:
            return {}
        effects = played.effects - played.usual_effects
        # However far an arm lies from the rest, it must not pass for an effect of the context.
        bases, deviations = clip(bases + played.usual_effects, noise.reach), effects + residuals
        self.huber.observe(deviations, effects, noise.radius, noise.reach)
        residuals = self.huber.residuals(deviations, effects)
        self.dense.sample.add(
            played.table, played.arms, bases, deviations, bases + effects + residuals
        )
        self.dense.count(residuals)
        if len(played.sparse_terms.keys):
            self.sparse.learn(played.sparse_terms, residuals)
        if not self.dense.is_due:
            return {}
        explained = self.dense.refit(self.huber, familiarity, randomness)
        self.sparse.revise_priors(self.dense.misses, self.dense.outcomes)
        return explained

    def forget(self, doubt: float) -> None:
        if self.is_in_use:
            self.dense.forget(doubt)
            self.sparse.forget(doubt)

    def _dense_terms(self, common: Table) -> Array:
        return self.dense.basis.terms(self.dense.basis.columns(common), row_by_row=True)

    def _sparse_terms(
        self, table: Table, common: Table, rows: Indices, arms: Sequence[str], groups: Indices
    ) -> Table:
        has_column = find(self.dense.basis.keys, table.keys)[1]
        rest = table.where(~has_column & (table.keys & KIND != NUMBER))
        return sparse_terms(common, rest, rows, arms, groups == 0)


def _read(offers: Sequence[Offer]) -> tuple[Table, Indices]:
    """The distinct rows of features, and which of them each arm of each offer has."""
    rows: list[Row] = []
    numbers: list[int] = []
    known: dict[int, tuple[features.Document, Row]] = {}
    for offer in offers:
        context = features.read(offer.context, 0)
        own, plain = features.row_of(context), len(rows)
        rows.append(own)
        for arm in offer.arms:
            numbers.append(len(rows) if arm.features else plain)
            if arm.features:
                if id(arm) not in known:
                    document = features.read(arm.features, OF_ARM)
                    known[id(arm)] = document, features.row_of(document)
                document, row = known[id(arm)]
                rows.append(features.joined([own, features.matches(context, document), row]))
    return Table.of(rows), np.array(numbers)
