"""Estimates an arm's mean, and the gap between two arms, from sums of their outcomes.

An outcome y has the weight w = 1/p, where p is the probability that its arm had. This removes the
bias of the learner's choices, whatever they were based on. The mean is Σwy / Σw (Hájek's
estimator).

An array of sums has the kinds below on its first axis, and any shape after that. `OFFERED` is Σ1
and `INVERSE` is Σ1/p over the requests that offered the arm. These two reveal requests in which the
arm had almost no probability, which its outcomes cannot show. The other kinds are sums over the
requests that played the arm: `W2Y` is Σw²y, `PLAYED` is Σ1, `Y3` is Σy³, and so on.
"""

import math

import numpy as np

from longarm.common.arrays import Floats
from longarm.verdict.estimates import Estimate, divide

OFFERED, INVERSE, W, WY, W2, W2Y, W2Y2, PLAYED, Y, Y2, Y3 = range(KINDS := 11)

SMALLEST_PROBABILITY = 1e-12

_ROUNDING = 1e-14
FEW_EVENTS = 12
"""With fewer large outcomes than about this, much larger ones may still be to come."""
_SHOWN_OUTCOMES = 30
"""An arm's own variance is trusted after this many outcomes, if enough of them are large."""
_UNSEEN_TAIL = 60
"""Widens the interval of a heavy-tailed mean, much of which may lie in outcomes not yet seen."""


def played_terms(w: Floats, y: Floats) -> Floats:
    """Each outcome's contribution to the kinds of sum from `W` on."""
    wy, y2 = w * y, y * y
    return np.array([w, wy, w * w, w * wy, wy * wy, np.ones_like(y), y, y2, y2 * y])


def shifted(sums: Floats, m: Floats | float) -> Floats:
    """The sums that would result from subtracting `m` from every outcome."""
    found = sums.copy()
    found[WY] -= m * sums[W]
    found[W2Y] -= m * sums[W2]
    found[W2Y2] += m * (m * sums[W2] - 2 * sums[W2Y])
    found[Y] -= m * sums[PLAYED]
    found[Y2] += m * (m * sums[PLAYED] - 2 * sums[Y])
    found[Y3] += m * (m * (3 * sums[Y] - m * sums[PLAYED]) - 3 * sums[Y2])
    return found


def scaled(sums: Floats, factor: Floats | float) -> Floats:
    """The sums that would result from multiplying every outcome by `factor`."""
    found = sums.copy()
    found[[WY, W2Y, Y]] *= factor
    found[[W2Y2, Y2]] *= factor**2
    found[Y3] *= factor**3
    return found


def weighted(sums: Floats, weights: Floats | float) -> Floats:
    """The sums that would result from multiplying each request's weight by `weights`."""
    found = sums.copy()
    found[[OFFERED, W, WY]] *= weights
    found[[INVERSE, W2, W2Y, W2Y2]] *= weights**2
    return found


class OutcomeNoise:
    """How outcomes vary around their arm's mean.

    `moments` holds their count, and the sums of their squared and cubed deviations.
    """

    def __init__(self, moments: Floats) -> None:
        self.count, squares, cubes = moments
        self.variance = divide(squares, self.count)
        self.skew = divide(cubes, squares)
        """The third moment over the variance. With a heavy tail it is near the largest outcome."""
        self.large_share = divide(self.variance, self.variance + self.skew**2)


class Mean:
    """The weighted mean, with its variance and its effective sample size.

    `unexplained` is the share of the variance that remains after adjusting for the context.
    """

    def __init__(self, sums: Floats, unexplained: Floats | float = 1.0) -> None:
        self.value = mean = divide(sums[WY], sums[W])
        # If the weights add up to less than the offers, the arm was never played in some contexts.
        covered = sums[OFFERED] * np.minimum(sums[W], sums[OFFERED])
        self.size = np.minimum(divide(sums[W] ** 2, sums[W2]), divide(covered, sums[INVERSE]))
        count, plain = sums[PLAYED], divide(sums[Y], sums[PLAYED])
        squares = np.maximum(sums[Y2] - plain * sums[Y], _ROUNDING * np.abs(sums[Y2]))
        cubes = sums[Y3] - 3 * plain * sums[Y2] + 2 * count * plain**3
        # Where the variance is within rounding error of 0, the third moment is only rounding noise.
        cubes = np.where(squares > 100 * _ROUNDING * sums[Y2], cubes, 0.0)
        self.moments = np.array([count, unexplained * squares, unexplained**1.5 * cubes])
        seen = divide(sums[W2Y2] - 2 * mean * sums[W2Y] + mean**2 * sums[W2], sums[W] ** 2)
        self.variance = unexplained * np.maximum(seen, divide(squares, count * self.size))


def difference(first: Mean, second: Mean, least: OutcomeNoise | None = None) -> Estimate:
    """The first mean minus the second.

    A rarely played arm may not yet have had the rare, large outcomes that the other arm has had.
    The variance is therefore at least what the two arms' pooled noise would give, and at least what
    the noise `least` would give.
    """
    noise = OutcomeNoise(first.moments + second.moments)
    variance, skew = noise.variance, np.abs(noise.skew)
    if least:
        variance, skew = np.maximum(variance, least.variance), np.maximum(skew, np.abs(least.skew))
    inverses = divide(1.0, first.size), divide(1.0, second.size)
    both, size = inverses[0] + inverses[1], np.minimum(first.size, second.size)
    gap, events = first.value - second.value, divide(2 * noise.large_share, both) * (size > 0)
    # Allow for one outcome like the other arm's, so that constant outcomes do not imply certainty.
    unlike = divide(gap, size) ** 2 * (least.variance <= 0 if least else 1)
    error = np.sqrt(np.maximum(first.variance + second.variance, variance * both) + unlike)
    # The skews of two equal groups cancel, but that is trusted only after enough large outcomes.
    unseen = both / 2 * FEW_EVENTS / (FEW_EVENTS + events)
    return Estimate(
        gap, error, size, skew * np.maximum(np.abs(inverses[0] - inverses[1]), unseen), events
    )


def own_means(sums: Floats) -> tuple[Estimate, Floats]:
    """Each arm's mean from `sums[kind, arm]`, and 1 or -1 for the side of its longer tail.

    Until an arm has enough outcomes to show its own variance, it is assumed to have at least the
    arms' pooled variance.
    """
    means = Mean(sums)
    own, pooled = OutcomeNoise(means.moments), OutcomeNoise(means.moments.sum(axis=1))
    overall = OutcomeNoise(Mean(sums.sum(axis=1)).moments)
    has_shown = (own.count >= _SHOWN_OUTCOMES) & (own.count * own.large_share >= FEW_EVENTS)
    # Allow for one outcome like the other arms', so that constant outcomes do not imply certainty.
    least = divide(pooled.variance + divide(overall.variance, means.size), means.size)
    variance = np.where(has_shown, means.variance, np.maximum(means.variance, least))
    skew = np.where(has_shown | (np.abs(own.skew) > abs(pooled.skew)), own.skew, pooled.skew)
    large_share = np.where(has_shown, own.large_share, pooled.large_share)
    # The variance is estimated from the same outcomes, which doubles the term for the skew.
    skew_factor = (
        2 if _has_two_values(sums) else 2 + _UNSEEN_TAIL / np.maximum(own.count * large_share, 1)
    )
    tail = skew_factor * divide(np.abs(skew), means.size)
    events = means.size * large_share
    return Estimate(means.value, np.sqrt(variance), means.size, tail, events), np.sign(skew)


def large_outcomes(sums: Floats) -> float:
    """How many equally large outcomes would give the variance and skew of `sums[kind, arm]`."""
    noise = OutcomeNoise(Mean(sums).moments.sum(axis=1))
    return float(noise.count * noise.large_share)


def has_enough_large(sums: Floats) -> bool:
    """Whether the outcomes are constant, or more than a handful of them make up the variance."""
    noise = OutcomeNoise(Mean(sums).moments.sum(axis=1))
    is_constant = noise.variance * noise.count < 100 * _ROUNDING * sums[Y2].sum()
    return bool(is_constant or noise.count * noise.large_share >= FEW_EVENTS)


def _has_two_values(sums: Floats) -> bool:
    """Whether all the outcomes take one of two values, as clicks do. The origin is itself an
    outcome, so one of the two values is 0 in the sums."""
    y, y2, y3 = sums[Y : Y3 + 1].sum(axis=1)
    return math.isclose(y * y3, y2 * y2, rel_tol=1e-6)
