"""Estimates the ratios between the arms by a multinomial regression over the cohorts.

In a cohort, an arm's share of the feedback is its share of the traffic times exp(ratio + youth *
speed). An arm that only brings its outcomes sooner leads in the young cohorts and not in the old
ones. Estimating speeds costs precision, so they are used only where the cohorts show that they
differ.
"""

from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import TINY, Array
from longarm.learners.auto.constants import C

_NEWTON_STEPS = 6


class Ratios(NamedTuple):
    means: Array
    """Each arm's final outcome per decision, divided by the average over all decisions."""
    variances: Array


class _Fit(NamedTuple):
    logarithms: Array
    covariance: Array
    evidence: float
    """The logarithm of the marginal likelihood, by Laplace's method."""


def ratios_of(counts: Array, expected: Array, youth: Array) -> Ratios:
    """The matrices have a row for each cohort. A cohort's youth falls from 1 to 0 as it ages."""
    # Youth is centred for the test, so that a large ratio is not taken as evidence of speed.
    contrast = youth - np.average(youth, weights=counts.sum(axis=1) + TINY)
    fit, by_age = (_fit(counts, expected, contrast * gap) for gap in (0.0, C.speed_gap))
    if by_age.evidence - fit.evidence > C.speed_evidence:
        fit = _fit(counts, expected, youth * C.speed_gap)
    traffic, means = expected.sum(axis=0) + TINY, np.exp(fit.logarithms)
    means /= np.average(means, weights=traffic)

    # Approximate the covariance by independent errors, from each arm's contrast with the others.
    weights = traffic * means + 1
    weights /= weights.sum()
    contrasts = np.eye(len(means)) - weights
    variances = np.vecdot(contrasts @ fit.covariance, contrasts) / (1 - weights)
    # The variance uses a ratio halfway to 1, or an arm without feedback would seem certain.
    return Ratios(means, variances * means * (means + 1) / 2)


def _fit(counts: Array, expected: Array, speed_gaps: Array) -> _Fit:
    """Fits by Newton's method. Each unknown is in units of its prior standard deviation."""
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
