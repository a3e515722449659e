"""Follows effects that change within dozens of outcomes, as prices in a market do.

Each arm gets a linear regression on the main model's recent residuals. These regressions are used
only while they predict better than no correction, and better than one regression for all arms. A
swing that moves all arms alike belongs to the level.
"""

from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, appended, empty
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.dense import DenseRegression
from longarm.learners.auto.context.trust import Trust


def _untrusted() -> Trust:
    return Trust(C.least_odds)


@dataclass
class Drift:
    residuals: Array = field(default_factory=empty)
    """The main model's residuals for the latest outcomes in the sample."""
    weights: Array = field(default_factory=lambda: np.zeros((2, 0)))
    """Those outcomes' dual coefficients: a row for the arms' own regressions, and one for the
    shared."""
    over_none: Trust = field(default_factory=_untrusted)
    over_shared: Trust = field(default_factory=Trust)
    """This starts at even odds, since evidence comes only when another arm is played."""

    @property
    def share(self) -> float:
        return min(self.over_none.share, self.over_shared.share)

    @property
    def is_active(self) -> bool:
        """While active, drift replaces the moving level and the arms' tests for a change."""
        return self.share > C.drift_takes_over

    def effects(self, dense: DenseRegression, columns: Array, groups: Indices) -> Array:
        """Returns the correction for each row of the columns and each of that row's groups."""
        count = len(self.residuals)
        members = (
            dense.groups_of(dense.sample.arms[-count:]) == np.arange(len(dense.groups) + 1)[:, None]
        )
        coefficients = members * self.weights[0] @ _terms(dense.latest_columns(count))
        effects: Array = np.vecdot(_terms(columns)[:, None], coefficients[groups])
        return self.share * effects

    def learn(self, dense: DenseRegression, residuals: Array) -> None:
        """These outcomes must already have been added to the sample."""
        known, fresh = len(self.residuals), min(len(residuals), C.drift_horizon)
        if known and known + len(residuals) <= len(dense.sample.arms):
            own, shared = np.vecdot(
                _kernels(dense, known + len(residuals), known + fresh)[:, known:, :known],
                self.weights[:, None],
            )
            left = residuals[:fresh] - own
            noise = max(dense.misses, float(np.mean(self.residuals**2)))
            self.over_none.weigh(own, left, noise)
            self.over_shared.weigh(own - shared, left, noise)
        self.residuals = appended(self.residuals, residuals, C.drift_span)
        count = len(self.residuals)
        noises = np.diag(np.exp(np.arange(count)[::-1] / C.drift_memory) / C.drift_prior)
        weights = np.linalg.solve(_kernels(dense, count, count) + noises, self.residuals)
        self.weights = np.asarray(weights, float)


def _terms(columns: Array) -> Array:
    scale = min(1, C.drift_columns / max(columns.shape[1], 1)) ** 0.5
    return np.column_stack([np.ones(len(columns)), scale * columns])


def _kernels(dense: DenseRegression, latest: int, count: int) -> Array:
    """Returns two Gram matrices of the first `count` of the `latest` outcomes. The first has only
    the pairs within a group, and the second has all pairs."""
    terms = _terms(dense.latest_columns(latest, count))
    groups, products = dense.groups_of(dense.sample.arms[-latest:][:count]), terms @ terms.T
    return np.array([products * (groups[:, None] == groups), products])
