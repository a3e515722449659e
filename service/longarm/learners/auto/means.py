"""Shrinks the arms' observed means towards each other, by a hierarchical Bayesian model.

An arm's true mean is a common centre, plus the effects of its features, plus a part of its own. The
variance of each feature's effects is learned by MacKay's fixed-point update. The variance of the
arms' own parts is averaged over a grid of values, which may include 0.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arm_features import ArmDesign
from longarm.learners.auto.arrays import Array, widened
from longarm.learners.auto.constants import C

_OCTAVES = np.arange(-4, 10)
"""The grid: the arms' own parts have a standard deviation of `gap` times 2 to one of these powers.
"""
_CENTRE_PRECISION, _LEAST_ERROR = 1e-8, 1e-9
"""These two keep the linear systems well conditioned."""


class ArmPrior(NamedTuple):
    gap: float
    """The typical standard deviation between arms. It is the unit of this module's calculations."""
    own_share: float
    """The variance of the arms' own parts, as a share of `gap` squared."""
    alike: float
    """The probability that the arms' own parts are all 0."""
    feature_scale: float
    """The standard deviation of a feature's effect, as a share of `gap`."""


class ArmPosterior(NamedTuple):
    means: Array
    variances: Array
    """The variance of the part of each error that is independent between arms."""
    loadings: Array
    """The correlated part: an arm's row here, times standard normal errors that all arms share."""


@dataclass
class ArmMeans:
    unplayed: float = 0.0
    """The variance of the own part of an arm that was never played, in the losses' unit."""
    field_variances: dict[int, float] = field(default_factory=dict)
    coefficients: Array = field(default_factory=lambda: np.zeros(1))
    """The centre, followed by a coefficient for each column of the design."""
    root: Array = field(default_factory=lambda: np.zeros((1, 0)))
    """A square root of the coefficients' covariance. It has no columns if the arms have no
    features."""

    def revise(
        self, observed: Array, errors: Array, design: ArmDesign, prior: ArmPrior
    ) -> ArmPosterior:
        """Fits the model to the observed means, whose variances are `errors`.

        The last item of both arrays stands for an arm that was never played.
        """
        observed, errors = observed / prior.gap, errors / prior.gap**2 + _LEAST_ERROR
        terms = np.zeros((len(observed), 1 + len(design.fields)))
        terms[:, 0], terms[:-1, 1:] = 1, design.matrix
        first = prior.feature_scale**2
        variances = [self.field_variances.get(one, first) for one in design.fields.tolist()]
        precisions = np.append(_CENTRE_PRECISION, 1 / np.array(variances))

        # Fit one regression for each point of the grid, and weight each by its marginal likelihood.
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
    """Returns a column of variances for the arms' own parts, and the prior probability of each."""
    variances = np.append(0, prior.own_share * 4.0**_OCTAVES)
    shape = np.exp(-((_OCTAVES * np.log(2) / C.gap_log_deviation) ** 2) / 2)
    probabilities = np.append(prior.alike, (1 - prior.alike) * shape / shape.sum())
    return variances[probabilities > 0, None], probabilities[probabilities > 0]
