"""Finds the price of each limited metric, in units of loss, at which offers just keep the limits.

An arm's score is its loss plus its priced costs. Its probability is 1 / (μ + score), where μ makes
the probabilities add up to 1. That is inverse gap weighting (Foster and Rakhlin, 2020), as used
with constraints by Slivkins, Sankararaman and Foster (2023). A worse arm then costs at most one
unit of score a decision, however expensive it is. The prices maximise the dual of the linear
program, which this weighting makes smooth enough for Newton's method.

Arrays are indexed `[offer, arm]`, and costs `[limit, offer, arm]`. An absent arm has the cap 0.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_SLACK = 1e-7
"""A price of p allows an excess of p times this, so prices are finite where no mix keeps the
limits. They then give the least sum of squared excesses."""
_CLOSE_ENOUGH = 1e-3
_MOST_STEPS = 60


def inverse_gap_probabilities(scores: Array, caps: Array) -> Array:
    is_free = caps > 0
    while True:
        left = np.maximum(1 - (caps * ~is_free).sum(axis=1, keepdims=True), 1e-12)
        found: Array = np.where(is_free, _weighted(np.where(is_free, scores, 1e100), left), caps)
        if not (is_over := found > caps + 1e-9).any():
            shares: Array = found / found.sum(axis=1, keepdims=True)
            return shares
        is_free &= ~is_over


def _weighted(scores: Array, total: Array) -> Array:
    gaps, mu = scores - scores.min(axis=1, keepdims=True), 1 / total
    for _ in range(5):  # Newton's method on 1 / Σ weights, which is nearly a line
        weights = 1 / (mu + gaps)
        sums = weights.sum(axis=1, keepdims=True)
        mu = mu + sums * (sums / total - 1) / np.square(weights).sum(axis=1, keepdims=True)
    found: Array = weights * total / sums
    return found


def prices(losses: Array, excesses: Array, caps: Array) -> tuple[Array, Array]:
    """Returns the prices, and the mean excesses that they lead to.

    `excesses` are costs minus their limits, in a unit in which 0.001 is too little to matter.
    """

    def dual(at: Array) -> tuple[float, Array, Array]:
        scores = losses + np.tensordot(at, excesses, 1)
        shares = inverse_gap_probabilities(scores, caps)
        value = (shares * scores - np.log(np.where(caps > 0, shares, 1))).sum() / len(losses)
        return value - _SLACK * at @ at / 2, (excesses * shares).sum(axis=2).mean(axis=1), shares

    found = np.zeros(len(excesses))
    value, means, shares = dual(found)
    for _ in range(_MOST_STEPS):
        slopes = means - _SLACK * found
        moving = (found > 0) | (slopes > 0)
        if np.abs(slopes * moving).max() < _CLOSE_ENOUGH:
            break
        weights = np.square(shares) * (shares < caps - 1e-9)
        step = np.zeros(len(found))
        step[moving] = np.linalg.solve(_curvature(excesses[moving], weights), slopes[moving])
        for _ in range(_MOST_STEPS):
            tried = np.maximum(found + step, 0)
            if (result := dual(tried))[0] > value:
                break
            step /= 4
        else:
            break
        found, (value, means, shares) = tried, result
    return found, means


def _curvature(excesses: Array, weights: Array) -> Array:
    centres = (excesses * weights).sum(axis=2) / (weights.sum(axis=1) + 1e-300)
    centred = ((excesses - centres[..., None]) * np.sqrt(weights)).reshape(len(excesses), -1)
    curvature: Array = centred @ centred.T / len(weights)
    ridge = _SLACK + 1e-9 * curvature.diagonal()
    curvature += np.diag(ridge)
    return curvature
