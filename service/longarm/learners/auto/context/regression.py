"""Bayesian regression in which each coefficient is a part that arms share, plus an arm's own part.

Most features are useless, so the prior variance of each field is learned too. It falls to almost
nothing unless the data show an effect (automatic relevance determination; MacKay, 1992). Variances
are in units of the noise's variance.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, Mask
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.basis import Basis
from longarm.learners.auto.context.features import FIELD_SHIFT, KIND, NUMBER

SHARED, OWN = 0, 1
# Keeps the systems well conditioned where outcomes have no noise.
_MOST_PRIOR = 1e4


@dataclass(frozen=True, slots=True)
class Fit:
    coefficients: Array
    """The sum of the shared part and the own part, by group and term."""
    covariances: Array
    """By group. They omit effects that move all arms alike, since those change no choice."""
    noise: float
    """The variance of the residuals."""
    squares: Array
    """By part and term: the squared estimates, summed over groups."""
    freedom: Array
    """By part and term: the effective number of coefficients that the data determine."""


@dataclass(frozen=True)
class RegressionSums:
    """The sufficient statistics and priors of a fit. They are immutable, so results are cached."""

    moments: Array = field(default_factory=lambda: np.zeros((1, 2, 2)))
    """By group, the sum of v vᵀ over its outcomes, where v is the terms and then the loss."""
    priors: Array = field(default_factory=lambda: np.ones((2, 1)))
    of_arm: Mask = field(default_factory=lambda: np.zeros(1, bool))

    @cached_property
    def fit(self) -> Fit:
        return _fit(self.moments, self.priors, self.of_arm)

    @cached_property
    def weight(self) -> float:
        return float(self.moments[:, 0, 0].sum())

    @cached_property
    def typical(self) -> Array:
        """By group, the mean of each term."""
        return self.moments[:, 0, :-1] / np.maximum(self.moments[:, :1, 0], 1e-9)

    @cached_property
    def mixed(self) -> Array:
        """The groups' coefficients, averaged by each group's share of the outcomes."""
        mixed: Array = self.moments[:, 0, 0] @ self.fit.coefficients / max(self.weight, 1e-9)
        return mixed

    @cached_property
    def spread(self) -> float:
        """The standard deviation of an arm's losses, the context's effect included."""
        counts, totals = np.maximum(self.moments[:, 0, 0], 1e-9), self.moments[:, 0, -1]
        squares = np.sum(self.moments[:, -1, -1] - totals**2 / counts)
        return float(np.sqrt(max(squares, 0) / counts.sum()))

    def usual_effects(self, fit: Fit) -> Array:
        """Returns each group's mean effect over its own outcomes."""
        effects: Array = np.vecdot(self.typical[:, 1:], fit.coefficients[:, 1:])
        return effects

    def variances(self, terms: Array, groups: Indices) -> Array:
        """Returns the effect's variance by row and group. It is 0 at a group's mean terms."""
        # Each row is multiplied on its own, since a matrix product's rounding depends on its size.
        if self.of_arm.any():
            # Each arm has its own row of terms, so the rows are sorted by group.
            order, ends = groups[:, 0].argsort(), np.bincount(groups[:, 0]).cumsum()
            unusual = (terms - self.typical[groups[:, 0]])[order, None]
            unusual[..., 0] = 0
            spans = zip([0, *ends], ends, self.fit.covariances, strict=False)
            spread = np.concatenate([unusual[start:end] @ own for start, end, own in spans])
            variances = np.vecdot(spread, unusual)[order.argsort()]
        else:
            unusual = (terms[:, None] - self.typical)[:, :, None]
            unusual[..., 0] = 0
            variances = np.vecdot(unusual @ self.fit.covariances, unusual)
            variances = variances[np.arange(len(terms))[:, None], groups, 0]
        return np.asarray(np.maximum(variances, 0))


def _fit(moments: Array, priors: Array, of_arm: Mask) -> Fit:
    """Eliminates each group's own part, and solves for the shared part. Group 0 has no own part."""
    grams, targets = moments[:, :-1, :-1], moments[:, :-1, -1]
    shared_precision, own_precision = 1 / priors
    covariances = np.zeros(grams.shape)
    covariances[1:] = np.linalg.inv(grams[1:] + np.diag(own_precision))
    passed = covariances * own_precision
    passed[0] = np.eye(len(of_arm))
    left = grams[0] + own_precision[:, None] * (passed[0] - passed[1:]).sum(axis=0)
    covariance = np.linalg.inv(left + np.diag(shared_precision))
    shared = covariance @ (targets[:, None] @ passed).sum(axis=0)[0]
    own = (covariances @ (targets - grams @ shared)[..., None])[..., 0]

    freedom = 1 - np.array([covariance.diagonal() * shared_precision, *passed.diagonal(0, 1, 2)])
    # Subtract what the shared part already determines. This approximates the exact trace.
    own_freedom, evidence = freedom[1:].sum(axis=0), priors[OWN] * left.diagonal()
    own_freedom -= freedom[SHARED] * np.minimum(own_freedom, 1) * evidence / (1 + evidence)
    freedom = np.array([freedom[SHARED], own_freedom]).clip(0)
    if of_arm.any():
        deciding = passed[:, :, of_arm]
        covariances += deciding @ covariance[np.ix_(of_arm, of_arm)] @ deciding.mT

    both, count, total = shared + own, moments[:, 0, 0].sum(), moments[:, -1, -1].sum()
    rest = total - np.vecdot(both, 2 * targets - (grams @ both[..., None])[..., 0]).sum()
    # A few outcomes' worth of the raw variance stops a perfect fit from seeming certain.
    noise = (max(rest, 0) + C.noise_prior_weight * total / (count + 1e-9)) / (
        max(count - freedom.sum(), 1) + C.noise_prior_weight
    )
    squares = np.array([shared**2, (own**2).sum(axis=0)])
    return Fit(both, covariances, float(noise) + TINY**2, squares, freedom)


def first_priors(basis: Basis, repeat_rate: float) -> Array:
    """The constant, the kernel and the linear terms together each start with the same variance."""
    is_number, of_arm = basis.keys & KIND == NUMBER, basis.of_arm
    linear = is_number.sum() + len(np.unique(basis.keys[~is_number] >> FIELD_SHIFT))
    first = C.prior / np.where(basis.fields < 0, 1, max(1, linear))
    return np.array([first, np.where(of_arm, 1e-9, first * max(repeat_rate, C.least_repeat_rate))])


def revised_priors(last: Fit, basis: Basis, repeat_rate: float, outcomes: float) -> Array:
    """Takes one step towards the prior variances that maximise the marginal likelihood."""
    first, fields, of_arm = first_priors(basis, repeat_rate), basis.fields, basis.of_arm
    least, same_field = (
        first * min(1, C.prior_span / (outcomes + 1)),
        1.0 * (fields[:, None] == fields),
    )
    least[:, fields == -1] *= C.kernel_prior
    priors = (last.squares @ same_field / last.noise + least) / (last.freedom @ same_field + 1)
    priors[:, 0], priors[OWN, of_arm] = first[:, 0], 1e-9
    if not of_arm.any():
        # Where each arm is played in different contexts, an arm's own effect can look like a shared
        # one. So the shared prior is never wider than the arms' own.
        priors[SHARED, 1:] = priors[:, 1:].min(axis=0)
    bounded: Array = priors.clip(C.least_prior * least, _MOST_PRIOR)
    return bounded
