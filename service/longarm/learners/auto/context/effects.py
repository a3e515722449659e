"""Learns how far a context and an arm's features move the loss from that arm's own mean.

The dense regression explains what it can, and the sparse regression fits the remainder. Each
outcome is replaced by its prediction plus its clipped residual, as in Hvt-UCB's one-pass Huber
update. Each part is weighted by how well it has predicted new outcomes, so useless context costs
little.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, Mask, clip, totals
from longarm.learners.auto.block import Block
from longarm.learners.auto.context import features
from longarm.learners.auto.context.dense import DenseRegression
from longarm.learners.auto.context.drift import Drift
from longarm.learners.auto.context.feature_table import FeatureTable
from longarm.learners.auto.context.features import FeatureRow
from longarm.learners.auto.context.huber import HuberClip
from longarm.learners.auto.context.sparse import SparseRegression
from longarm.learners.auto.context.terms import (
    crossed_features,
    plain_terms,
    possible_keys,
    sparse_terms,
    terms_by_arm_feature,
)
from longarm.learners.auto.context.trust import Trust
from longarm.learners.auto.noise import NoiseScale
from longarm.learners.offers import Arm, Offers


class PlayedEffects(NamedTuple):
    """What the regressions predicted for a block's outcomes, before learning them."""

    table: FeatureTable
    arms: Sequence[str]
    sparse_terms: FeatureTable
    shared_effects: Array
    own_effects: Array
    """How far the arm's response differs from that of the usual mix of arms."""
    sparse_effects: Array
    usual_effects: Array
    """The mean effect over the played arm's past outcomes."""

    @property
    def effects(self) -> Array:
        return self.shared_effects + self.own_effects + self.sparse_effects


@dataclass
class ContextEffects:
    is_in_use: bool = False
    dense: DenseRegression = field(default_factory=DenseRegression)
    sparse: SparseRegression = field(default_factory=SparseRegression)
    drift: Drift = field(default_factory=Drift)
    huber: HuberClip = field(default_factory=HuberClip)
    in_shared: Trust = field(default_factory=Trust)
    in_own: Trust = field(default_factory=Trust)
    in_sparse: Trust = field(default_factory=Trust)

    def start(self, odds: float) -> None:
        self.is_in_use = True
        self.in_shared, self.in_own, self.in_sparse = Trust(odds), Trust(odds), Trust(odds)

    @property
    def is_trusted(self) -> bool:
        """Whether any part has earned enough trust to affect the choices."""
        if not self.dense.outcomes:
            return False
        features_count = self.in_shared.share and self.dense.basis.of_arm.any()
        return bool(self.in_own.share or self._sparse_share or features_count or self.drift.share)

    @property
    def gain(self) -> float:
        """What the context gains over the best fixed arm, in standard deviations of the noise."""
        return self.dense.gain * self.in_own.share

    @property
    def _sparse_share(self) -> float:
        return 0.0 if self.sparse.is_idle else self.in_sparse.share

    def of_offers(
        self, offers: Offers, sets: Sequence[Sequence[Arm]], numbers: Indices
    ) -> tuple[Array, Array, Mask]:
        """Returns, by offer and arm: the effect, its variance, and whether the arm is in the pooled
        group.

        `sets` and `numbers` are the result of `offers.arm_sets()`.
        """
        dense, names = self.dense, [[arm.name for arm in arms] for arms in sets]
        groups = np.array([dense.groups_of(one) for one in names])[numbers]
        table, rows = _read(offers, any(arm.features for arms in sets for arm in arms))
        common, has_column = dense.basis.scaled(table)
        # Unless the arms' features have columns, the arms of an offer share one row of them.
        has_features = dense.basis.of_arm.any()
        alike = 1 if has_features else groups.shape[1]
        columns, own = dense.basis.columns(common)[rows[::alike]], self.in_own.share
        shares = self.in_shared.share, own
        effects, variances = map(
            np.ravel, dense.prediction(columns, groups.reshape(-1, alike), *shares)
        )
        variances *= max(shares) if has_features else own
        if self.drift.share:
            effects += self.drift.effects(dense, columns, groups.reshape(-1, alike)).ravel()
        if (share := self._sparse_share) and len(self.sparse.keys):
            arms = [name for number in numbers.tolist() for name in names[number]]
            more = self._sparse_effects(common, table.where(~has_column), rows, arms, groups)
            effects, variances = effects + share * more[0], variances + share * more[1]
        return (
            effects.reshape(groups.shape),
            dense.noise * variances.reshape(groups.shape),
            groups == 0,
        )

    def _sparse_effects(
        self,
        common: FeatureTable,
        rest: FeatureTable,
        rows: Indices,
        arms: Sequence[str],
        groups: Indices,
    ) -> tuple[Array, Array]:
        plain = plain_terms(common, rest, rows, arms, groups.ravel() == 0)
        effects, variances = self.sparse.effects(plain)
        if not (factors := crossed_features(common, rest)):
            return effects, variances
        ours, theirs = (one.pick(rows) for one in factors)
        terms, places = terms_by_arm_feature(ours, theirs, groups.shape[1])
        slopes, slope_variances = (one[places] for one in self.sparse.effects(terms))
        return (
            effects + totals(theirs.rows, slopes * theirs.values, len(rows)),
            variances + totals(theirs.rows, slope_variances * theirs.values**2, len(rows)),
        )

    def of_played(self, block: Block) -> PlayedEffects:
        count, arms, basis, evidence = len(block), block.arms, self.dense.basis, self.dense.evidence
        if not self.is_in_use:
            return PlayedEffects(FeatureTable(), arms, FeatureTable(), *np.zeros((4, count)))
        table, groups = FeatureTable.of(_joined(block)), self.dense.groups_of(arms)
        common, has_column = basis.scaled(table)
        terms = basis.terms(basis.columns(common))[:, 1:]
        shared = terms @ evidence.mixed[1:]
        own = np.vecdot(terms, evidence.fit.coefficients[groups, 1:]) - shared
        sparse = sparse_terms(common, table.where(~has_column), arms, groups == 0)
        more, usual = self.sparse.effects(sparse)[0], evidence.usual_effects(evidence.fit)[groups]
        return PlayedEffects(table, arms, sparse, shared, own, more, usual)

    def learn(
        self,
        played: PlayedEffects,
        bases: Array,
        residuals: Array,
        noise: NoiseScale,
        repeat_rate: float,
        is_timed: bool,
    ) -> dict[str, float]:
        """Learns losses that are each the sum of a base, a predicted effect and a residual.

        Returns how much more of each arm's past losses the features now explain.
        """
        if not played.table.length:
            return {}
        dense, effects = self.dense, played.effects - played.usual_effects
        # The base is clipped so that an arm far from the rest is not mistaken for a context effect.
        bases, deviations = clip(bases + played.usual_effects, noise.reach), effects + residuals
        self.huber.observe(deviations, effects, noise.radius, noise.reach)
        residuals = self.huber.residuals(deviations, effects)
        dense.sample.add(played.table, played.arms, bases, deviations, bases + effects + residuals)
        dense.count(residuals)
        self.in_shared.weigh(played.shared_effects, residuals, dense.misses)
        self.in_own.weigh(played.own_effects, residuals, dense.misses)
        self.in_sparse.weigh(played.sparse_effects, residuals, dense.misses)
        # An untimed block may come from a sorted file, and be all clicks or all of one arm. That
        # must go to the arm's mean, and not to the sparse terms or the group that arms share.
        if len(played.sparse_terms.keys):
            if not is_timed:
                residuals = _less_the_others(residuals, dense.groups_of(played.arms))
            self.sparse.learn(played.sparse_terms, played.sparse_effects + residuals)
        regroups = not is_timed and dense.lacks_group(played.arms)
        if not (regroups or dense.is_due(dense.is_urgent(self.gain))):
            return {}
        explained = dense.refit(self.huber, repeat_rate, self.in_own.share, regroups)
        self.sparse.revise_priors(dense.misses, dense.outcomes)
        return explained

    def discount(self, drift_variance: float) -> None:
        """Gives past outcomes less weight. `drift_variance` is how far any effect may have moved,
        as a share of the noise's variance."""
        if self.dense.outcomes:
            self.dense.discount(drift_variance)
            self.sparse.discount(drift_variance)

    def erase(self, erased: Block, repeat_rate: float) -> None:
        """Removes everything that could reveal the contexts of these outcomes."""
        rows = _joined(erased)
        places = [at for at, row in enumerate(rows) if row.keys]
        if not (places and self.dense.outcomes):
            return
        self.sparse.erase(
            np.concatenate([possible_keys(rows[at], erased.arms[at]) for at in places])
        )
        self.dense.erase([(erased.arms[at], rows[at]) for at in places], self.huber, repeat_rate)
        self.drift = Drift()
        if not self.dense.sample.arms:
            self.dense = DenseRegression()


def _less_the_others(values: Array, groups: Indices) -> Array:
    """Subtracts from each value the mean of the other values in its group, if there are any."""
    sums, counts = np.bincount(groups, values)[groups], np.bincount(groups)[groups]
    centred: Array = values - (sums - values) / np.maximum(counts - 1, 1)
    return centred


def _joined(block: Block) -> Sequence[FeatureRow]:
    if block.features.count(features.EMPTY) == len(block):
        return block.contexts
    return list(map(FeatureRow.followed_by, block.contexts, block.features))


def _read(offers: Offers, has_features: bool) -> tuple[FeatureTable, Indices]:
    """Returns the distinct rows of features, and the row's index for each arm of each offer."""
    if not has_features:
        plain = FeatureTable.of(features.read_contexts(offers.contexts))
        return plain, np.arange(len(offers)).repeat(len(offers.arms[0]))
    rows: list[FeatureRow] = []
    numbers: list[int] = []
    for arms, json in zip(offers.arms, offers.contexts, strict=True):
        context, first = features.read(json, 0), len(rows)
        rows.append(context.row)
        for arm in arms:
            numbers.append(len(rows) if arm.features else first)
            if arm.features:
                own = arm.read_by(features.read_arm)
                rows.append(features.with_products(context, own).followed_by(own.row))
    return FeatureTable.of(rows), np.array(numbers)
