"""Draws the arms' observed means together, as far as the data allow: hierarchical Bayes.

An arm's true mean is a common centre, plus the effects of its features, plus a part of its own. The
variance of each feature's effects is learned by MacKay's step. That of the arms' own parts is
averaged over a grid, which includes 0.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arm_features import ArmDesign
from longarm.learners.auto.arrays import Array, widened
from longarm.learners.auto.constants import C

_OCTAVES = np.arange(-4, 10)
"""The grid: the deviation of the arms' own parts is the typical gap times 2 to one of these."""
_CENTRE_PRECISION, _LEAST_ERROR = 1e-8, 1e-9
"""They keep the systems well conditioned."""


class ArmPrior(NamedTuple):
    gap: float
    """The typical deviation between arms. Everything here is measured in it."""
    own_share: float
    """Of its square, for the arms' own parts."""
    alike: float
    """The probability that the arms have no parts of their own."""
    feature_scale: float


class ArmPosterior(NamedTuple):
    means: Array
    variances: Array
    """Of the part that is independent between arms."""
    loadings: Array
    """By arm: its error is also these times some standard normal errors that all arms share."""


@dataclass
class ArmMeans:
    unplayed: float = 0.0
    """The variance of the own part of an arm that was never played, in the losses' unit."""
    field_variances: dict[int, float] = field(default_factory=dict)
    coefficients: Array = field(default_factory=lambda: np.zeros(1))
    """The centre, and then one for each column of the design."""
    root: Array = field(default_factory=lambda: np.zeros((1, 0)))
    """Of their covariance. Without features it has no columns."""

    def revise(
        self, observed: Array, errors: Array, design: ArmDesign, prior: ArmPrior
    ) -> ArmPosterior:
        """Both arrays end with an arm that was never played, whose features are unknown."""
        observed, errors = observed / prior.gap, errors / prior.gap**2 + _LEAST_ERROR
        terms = np.zeros((len(observed), 1 + len(design.fields)))
        terms[:, 0], terms[:-1, 1:] = 1, design.matrix
        first = prior.feature_scale**2
        variances = [self.field_variances.get(one, first) for one in design.fields.tolist()]
        precisions = np.append(_CENTRE_PRECISION, 1 / np.array(variances))

        # One regression for each point of the grid, which counts by how likely it makes the data.
        grid, priors = _grid(prior)
        weights = 1 / (grid + errors)
        weighted = terms.T * weights[:, None]
        covariances = np.linalg.inv(information := weighted @ terms + np.diag(precisions))
        coefficients = np.vecdot(covariances, (weighted @ observed)[:, None])
        residuals = observed - coefficients @ terms.T
        misfits = np.sum(weights * residuals**2 - np.log(weights), axis=1)
        misfits += coefficients**2 @ precisions + np.linalg.slogdet(information)[1]
        odds = np.exp((misfits.min() - misfits) / 2) * priors
        odds, tempered = (one / one.sum() for one in (odds, odds**C.tempering))

        own = widened(grid, residuals, errors)
        trusts = own / (own + errors)
        each = observed - (1 - trusts) * residuals
        means, trust = odds @ each, odds @ trusts
        independent = tempered @ trusts * errors + odds @ (each - means) ** 2
        covariance = np.tensordot(odds, covariances, 1)
        self.coefficients = prior.gap * odds @ coefficients
        self.unplayed = prior.gap**2 * independent.item(-1)
        if len(design.fields):
            freedom = 1 - covariance.diagonal() * precisions
            self._revise_fields(design, (odds @ coefficients**2)[1:], freedom[1:], first)
            values, vectors = np.linalg.eigh(covariance)
            self.root = prior.gap * vectors * np.sqrt(np.maximum(values, 0))
            independent[-1] += sum(self.field_variances.values())
        else:
            self.root = np.zeros((1, 0))
            independent[-1] += covariance.item()
        loadings = (1 - trust)[:, None] * (terms @ self.root)
        return ArmPosterior(prior.gap * means, prior.gap**2 * independent, loadings)

    def _revise_fields(
        self, design: ArmDesign, squares: Array, freedom: Array, first: float
    ) -> None:
        fields, members = np.unique(design.fields, return_inverse=True)
        variances = np.bincount(members, squares) + C.feature_prior_weight * first
        variances /= np.bincount(members, freedom.clip(0)) + C.feature_prior_weight
        self.field_variances = dict(zip(fields.tolist(), variances.tolist(), strict=True))


def _grid(prior: ArmPrior) -> tuple[Array, Array]:
    """A column of variances for the arms' own parts, and the prior probability of each."""
    variances = np.append(0, prior.own_share * 4.0**_OCTAVES)
    shape = np.exp(-((_OCTAVES * np.log(2) / C.gap_log_deviation) ** 2) / 2)
    probabilities = np.append(prior.alike, (1 - prior.alike) * shape / shape.sum())
    return variances[probabilities > 0, None], probabilities[probabilities > 0]
