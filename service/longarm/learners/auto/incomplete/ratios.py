"""The arms' ratios, by a multinomial regression over the cohorts.

In a cohort, an arm's share of the reports is its share of the traffic times exp(ratio + youth *
speed). An arm that only brings its outcomes sooner leads in the young cohorts and not in the old
ones. Speeds cost precision, so they are used only where the cohorts show that they differ.
"""

from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import TINY, Array
from longarm.learners.auto.constants import C

_NEWTON_STEPS = 6


class Ratios(NamedTuple):
    means: Array
    """By arm: what its decisions bring in the end, over what the average decision does."""
    variances: Array


class _Fit(NamedTuple):
    logarithms: Array
    covariance: Array
    evidence: float
    """The logarithm of the marginal likelihood, by Laplace's method."""


def ratios_of(counts: Array, expected: Array, youth: Array) -> Ratios:
    """The matrices have a row for each cohort, whose youth goes from 1 to 0 as its reports come."""
    # Only a contrast between ages is evidence of speed, and a large ratio is none.
    contrast = youth - np.average(youth, weights=counts.sum(axis=1) + TINY)
    fit, by_age = (_fit(counts, expected, contrast * gap) for gap in (0.0, C.speed_gap))
    if by_age.evidence - fit.evidence > C.speed_evidence:
        fit = _fit(counts, expected, youth * C.speed_gap)
    traffic, means = expected.sum(axis=0) + TINY, np.exp(fit.logarithms)
    means /= np.average(means, weights=traffic)

    # As independent errors: each arm's is what its distance from the others' mean implies.
    weights = traffic * means + 1
    weights /= weights.sum()
    contrasts = np.eye(len(means)) - weights
    variances = np.vecdot(contrasts @ fit.covariance, contrasts) / (1 - weights)
    # Taken halfway to the average, or an arm with no report yet would seem sure to get none.
    return Ratios(means, variances * means * (means + 1) / 2)


def _fit(counts: Array, expected: Array, speed_gaps: Array) -> _Fit:
    """The unknowns are in units of their priors' deviations."""
    arms, totals = counts.shape[1], counts.sum(axis=1, keepdims=True)
    terms = np.column_stack([np.full(len(counts), C.ratio_gap), speed_gaps])
    offsets, estimate = np.log(expected + 1e-9 * totals + TINY), np.zeros((2, arms))
    for _ in range(_NEWTON_STEPS):
        odds = np.exp(offsets + terms @ estimate)
        shares = odds / odds.sum(axis=1, keepdims=True)
        each = (totals * shares)[:, :, None] * (np.eye(arms) - shares[:, None])
        information = np.einsum("ki,kj,kab->iajb", terms, terms, each).reshape(2 * arms, -1)
        information += np.eye(2 * arms)
        score = terms.T @ (counts - totals * shares) - estimate
        step = np.linalg.solve(information, score.ravel()).reshape(2, arms)
        estimate += step / max(1, np.abs(terms @ step).max())
    evidence = np.vdot(counts, np.log(shares + TINY)) - np.vdot(estimate, estimate) / 2
    evidence -= np.linalg.slogdet(information)[1] / 2
    covariance = C.ratio_gap**2 * np.linalg.inv(information)[:arms, :arms]
    return _Fit(C.ratio_gap * estimate[0], covariance, float(evidence))
