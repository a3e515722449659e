"""Learns how far a context and an arm's features move the loss from that arm's own mean.

The dense regression explains what it can, and the sparse one what that leaves. Each outcome is
used as its prediction plus its clipped residual: the one-pass Huber update of Hvt-UCB.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, clip
from longarm.learners.auto.context import features
from longarm.learners.auto.context.dense import Dense
from longarm.learners.auto.context.features import OF_ARM, Row
from longarm.learners.auto.context.huber import Huber
from longarm.learners.auto.context.sparse import Sparse
from longarm.learners.auto.context.table import Table
from longarm.learners.auto.context.terms import sparse_terms
from longarm.learners.auto.noise import Noise
from longarm.learners.base import Features, Offer
from longarm.learners.randomness import Randomness


class Played(NamedTuple):
    table: Table
    arms: Sequence[str]
    sparse_terms: Table
    sparse_effects: Array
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
        dense, groups = self.dense, self.dense.groups_of(arms)
        table, rows = _read(offers)
        common, has_column = dense.basis.scaled(table)
        # Unless the arms' features have columns, the arms of an offer share one row of them.
        alike = 1 if dense.basis.of_arm.any() else len(offers[0].arms)
        columns = dense.basis.columns(common)[rows[::alike]]
        effects, doubts = map(np.ravel, dense.outlook(columns, groups.reshape(-1, alike)))
        if not self.sparse.is_idle:
            sparse = sparse_terms(common, table.where(~has_column), rows, arms, groups == 0)
            more = self.sparse.effects(sparse)
            effects, doubts = effects + more[0], doubts + more[1]
        return effects, dense.noise * doubts

    def meet(self, rows: Sequence[Row], arms: Sequence[str]) -> Played:
        """What the regressions predict of some outcomes, before they are learned."""
        count, basis, evidence = len(rows), self.dense.basis, self.dense.evidence
        if not (self.is_in_use or any(row.keys for row in rows)):
            return Played(Table(), arms, Table(), *np.zeros((3, count)))
        table, groups = Table.of(rows), self.dense.groups_of(arms)
        common, has_column = basis.scaled(table)
        terms = basis.terms(basis.columns(common))
        effects = np.vecdot(terms[:, 1:], evidence.fit.coefficients[groups, 1:])
        sparse = sparse_terms(common, table.where(~has_column), np.arange(count), arms, groups == 0)
        more, usual = self.sparse.effects(sparse)[0], evidence.usual_effects(evidence.fit)[groups]
        return Played(table, arms, sparse, more, effects + more, usual)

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
            self.sparse.learn(played.sparse_terms, played.sparse_effects + residuals)
        if not self.dense.is_due:
            return {}
        explained = self.dense.refit(self.huber, familiarity, randomness)
        self.sparse.revise_priors(self.dense.misses, self.dense.outcomes)
        return explained

    def forget(self, doubt: float) -> None:
        if self.is_in_use:
            self.dense.forget(doubt)
            self.sparse.forget(doubt)


def _read_arm(json: Features) -> features.Document:
    return features.read(json, OF_ARM)


def _read(offers: Sequence[Offer]) -> tuple[Table, Indices]:
    """The distinct rows of features, and which of them each arm of each offer has."""
    rows: list[Row] = []
    numbers: list[int] = []
    for offer in offers:
        context, plain = features.read(offer.context, 0), len(rows)
        rows.append(context.row)
        for arm in offer.arms:
            numbers.append(len(rows) if arm.features else plain)
            if arm.features:
                rows.append(features.row_of(context, arm.read_by(_read_arm)))
    return Table.of(rows), np.array(numbers)
