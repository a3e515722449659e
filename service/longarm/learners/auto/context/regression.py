"""Bayesian regression in which each coefficient is a part that arms share, plus an arm's own.

Most features are useless, so the prior variance of each field is learned too, and falls to almost
nothing unless the data object: automatic relevance determination, after MacKay (1992). Variances
are in units of the noise's.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longarm.learners.auto.exploration import Array

# How many coefficients' worth of evidence it takes to hold a field's variance above the least.
_SCEPTICISM = np.array([[0.5], [2.0]])
_BENEFIT_OF_DOUBT = 60
_FIELD_SHRINKAGE = 0.7
# Keeps the systems well conditioned where outcomes have no noise.
_MOST_RELEVANCE = 1e6

SHARED, OWN = 0, 1


@dataclass(frozen=True, slots=True)
class Fit:
    relevance: Array
    """The prior variances, by part and term."""
    coefficients: Array
    """By group and term, both parts together."""
    covariances: Array
    squares: Array
    """By part and term: the squared estimates, summed over groups."""
    freedom: Array
    """By part and term: how many of those estimates the data, and not the prior, determine."""


def fit(moments: Array, relevance: Array) -> Fit:
    """`moments[g]` sums v vᵀ over group g's outcomes, where v is the terms and then the loss.

    Group 0 has no part of its own. Each other group's is eliminated first, which leaves one small
    system for the shared part.
    """
    grams, targets = moments[:, :-1, :-1], moments[:, :-1, -1:]
    identity = np.eye(grams.shape[1])
    roots = np.sqrt(relevance[OWN]) * (np.arange(len(grams)) > 0)[:, np.newaxis]
    outer = roots[:, :, np.newaxis] * roots[:, np.newaxis, :]
    own_covariances = outer * np.linalg.inv(identity + outer * grams)
    absorbed = own_covariances @ grams
    passed = identity - absorbed
    left = grams @ passed

    precision = left.sum(axis=0) + identity / relevance[SHARED]
    covariance = np.linalg.inv(precision)
    shared = covariance @ (passed.mT @ targets).sum(axis=0)
    own = (own_covariances @ (targets - grams @ shared))[:, :, 0]

    own_freedom = np.einsum("gii->i", absorbed) - np.einsum(
        "gij,gij->i", absorbed @ covariance, left
    )
    # Doubt about what the context does to all arms alike has no bearing on a choice.
    of_arms = relevance[OWN] == 0
    deciding = covariance * np.outer(of_arms, of_arms)
    return Fit(
        relevance,
        coefficients=shared[:, 0] + own,
        covariances=own_covariances + passed @ deciding @ passed.mT,
        squares=np.array([shared[:, 0] ** 2, (own**2).sum(axis=0)]),
        freedom=np.array([1 - covariance.diagonal() / relevance[SHARED], own_freedom]).clip(0),
    )


def least_relevance(outcomes: float, terms: int) -> Array:
    """Where a field starts: enough to show an effect, yet cheap even if all terms are useless."""
    return np.full((2, 1), max(2, _BENEFIT_OF_DOUBT / (terms + 2)) / (outcomes + 10))


def revised_relevance(
    last: Fit, fields: NDArray[np.int_], noise_variance: float, outcomes: float
) -> Array:
    """One step towards the prior variances that make the data likeliest.

    Each field is drawn towards the median field: where most features matter, the rest may too.
    """
    least = least_relevance(outcomes, len(fields))
    usual = np.maximum(least, _FIELD_SHRINKAGE * np.median(last.relevance, axis=1, keepdims=True))
    same_field = fields[:, np.newaxis] == fields
    squares = last.squares @ same_field / noise_variance + _SCEPTICISM * usual
    relevance = squares / (last.freedom @ same_field + _SCEPTICISM)
    bounded: Array = relevance.clip(least / 10, _MOST_RELEVANCE / (outcomes + 1))
    return bounded
