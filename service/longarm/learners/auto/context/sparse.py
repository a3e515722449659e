"""Effects that are too many for the dense regression: rare categories, words, and products.

Each term has its own coefficient, whose posterior is kept independent of the others (assumed
density filtering). Variances are in units of the noise's variance.
"""

from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, empty, find, no_indices, totals, widened
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.feature_table import FeatureTable
from longarm.learners.auto.context.features import FIELD_SHIFT, OF_ARM

MAX_TERMS = 65_536
_ROWS_AT_ONCE = 32
_MANY_OTHERS = 32
"""An erasure keeps a term that this many other outcomes share, since it identifies nobody."""


@dataclass
class SparseRegression:
    keys: Indices = field(default_factory=no_indices)
    """Sorted, and so grouped by field."""
    weights: Array = field(default_factory=empty)
    totals: Array = field(default_factory=empty)
    """A term's total divided by its weight is its estimate without the prior."""
    fields: Indices = field(default_factory=no_indices)
    priors: Array = field(default_factory=empty)
    noise: float = 1.0
    is_idle: bool = False
    """True while no term has shown an effect. The regression then learns but affects no choice."""

    def posterior(self, keys: Indices, has_tails: bool = True) -> tuple[Array, Array]:
        """The mean and the variance of each term's coefficient."""
        if not (len(self.keys) and len(self.fields)):
            return np.zeros(len(keys)), np.full(len(keys), C.sparse_prior)
        at, is_known = find(self.keys, keys)
        weights, totals = self.weights[at] * is_known + 1e-9, self.totals[at] * is_known
        at, is_known = find(self.fields, keys >> FIELD_SHIFT)
        priors = np.where(is_known, self.priors[at], C.sparse_prior)
        if has_tails:  # One position of a long vector may matter, though the rest do not.
            estimates = np.where(weights > C.standout_weight, totals / weights / self.noise**0.5, 0)
            priors = widened(priors, estimates, 1 / weights)
        variances = 1 / (weights + 1 / priors)
        return totals * variances, variances

    def effects(self, terms: FeatureTable) -> tuple[Array, Array]:
        """Returns each row's effect, and the variance of the part that differs between arms."""
        means, variances = self.posterior(terms.keys)
        deciding = variances * terms.values**2 * (terms.keys & OF_ARM > 0)
        effects = totals(terms.rows, means * terms.values, terms.length)
        return effects, totals(terms.rows, deciding, terms.length)

    def learn(self, terms: FeatureTable, targets: Array) -> None:
        """Learns a few rows at a time, which bounds the size of the design matrix."""
        terms = terms.where(terms.rows.argsort(kind="stable"))
        for start in range(0, terms.length, _ROWS_AT_ONCE):
            stop = start + _ROWS_AT_ONCE
            some = terms.where(slice(*terms.rows.searchsorted([start, stop])))
            self._update(some.keys, some.rows - start, some.values, targets[start:stop])

    def _update(self, keys: Indices, rows: Indices, values: Array, targets: Array) -> None:
        """Updates the rows' terms jointly, so that terms which occur together share the credit."""
        keys, columns = np.unique(keys, return_inverse=True)
        design = np.zeros((len(targets), len(keys)))
        design[rows, columns] = values
        means, variances = self.posterior(keys)
        solved = np.linalg.inv((design * variances) @ design.T + np.eye(len(targets))) @ design
        gained = np.einsum("rt,rt->t", design, solved)
        growth = 1 / np.maximum(1 - variances * gained, 1e-6)

        new = keys[~find(self.keys, keys)[1]]
        if len(new):
            at = self.keys.searchsorted(new)
            self.keys = np.insert(self.keys, at, new)
            self.weights, self.totals = (
                np.insert(self.weights, at, 0),
                np.insert(self.totals, at, 0),
            )
        at = self.keys.searchsorted(keys)
        self.weights[at] += growth * gained
        self.totals[at] += growth * ((targets - design @ means) @ solved + gained * means)
        if len(self.keys) > MAX_TERMS:
            self._prune()

    def _prune(self) -> None:
        """Keep the terms that the data have determined most."""
        determined = self.weights * self.posterior(self.keys)[1]
        self._keep(np.sort(determined.argsort(kind="stable")[-MAX_TERMS * 3 // 4 :]))

    def erase(self, keys: Indices) -> None:
        """`keys` has each term once for each erased outcome that may have had it."""
        keys, counts = np.unique(keys, return_counts=True)
        if len(keys):
            at, is_erased = find(keys, self.keys)
            self._keep(np.flatnonzero(~is_erased | (self.weights > counts[at] + _MANY_OTHERS)))

    def _keep(self, kept: Indices) -> None:
        self.keys, self.weights, self.totals = (
            self.keys[kept],
            self.weights[kept],
            self.totals[kept],
        )

    def revise_priors(self, noise: float, outcomes: float) -> None:
        """Updates each field's prior variance by MacKay's rule, as the dense regression does."""
        self.noise = noise
        means, variances = self.posterior(self.keys, has_tails=False)
        self.fields, members = np.unique(self.keys >> FIELD_SHIFT, return_inverse=True)
        least = C.sparse_prior * min(1, C.prior_span / outcomes)
        # Only a term that has repeated can tell an effect from noise.
        repeated = self.weights > 1
        squares = np.bincount(members, repeated * means**2) / noise + least
        freedom = np.bincount(members, repeated * self.weights * variances)
        self.priors = np.minimum(squares / (freedom + 1), C.prior)
        largest = np.abs(self.posterior(self.keys)[0]).max(initial=0)
        self.is_idle = bool(largest < C.deciding_gain * noise**0.5)

    def discount(self, drift_variance: float) -> None:
        kept = 1 / (1 + drift_variance * self.weights)
        self.weights, self.totals = self.weights * kept, self.totals * kept
