"""Each arm's posterior probability of being the best. It is a best guess, and proves nothing.

The prior is empirical Bayes: the arms' true means are normal around a common level, and vary as
much as their estimates do. This shrinks the estimates towards each other, by half where they differ
only by noise.
"""

from statistics import median
from typing import NamedTuple

import numpy as np

from longarm.common.arrays import Floats
from longarm.verdict.comparison import Comparison

_DRAWS = 8_000
_MAX_NUMBERS = 500_000
"""Caps draws times arms, so that many arms get fewer draws."""
_MIN_SIZE = 2


class ArmPosterior(NamedTuple):
    means: Floats
    deviations: Floats

    def likeliest(self, is_eligible: list[bool]) -> int:
        """The index of the eligible arm that is most probably the best."""
        scores = self.best_probabilities() if len(self.means) > 2 else self.means
        return int(np.where(is_eligible, scores, -np.inf).argmax())

    def best_probabilities(self) -> Floats:
        count = len(self.means)
        if not self.deviations.any() and not np.ptp(self.means):
            return np.full(count, 1 / count)
        half = np.random.default_rng(0).normal(
            size=(min(_DRAWS, _MAX_NUMBERS // count) // 2, count)
        )
        best = (self.means + self.deviations * np.concatenate([half, -half])).argmax(axis=1)
        return np.bincount(best, minlength=count) / len(best)


def posterior(comparison: Comparison, unseen: int = 0) -> ArmPosterior:
    """The posterior of the comparison's own arm, then of its rivals, then of `unseen` further arms
    that have no outcomes."""
    gaps = comparison.gaps
    known = (gaps.size >= _MIN_SIZE) & (gaps.error > 0)
    means, variances = np.zeros((2, 1 + len(known) + unseen))
    if not known.any():
        return ArmPosterior(means, variances)
    # Every gap includes the error of the comparison's own arm. The rest is the rival's error.
    errors = gaps.error[known] ** 2
    shared = (errors * comparison.own_part[known]).min()
    values, noises = np.append(0, -gaps.value[known]), np.append(shared, errors - shared)
    # Noisy estimates get little weight in the prior's mean and variance.
    distance = median(np.abs(values - median(values.tolist())).tolist())
    weights = 1 / (noises + max(distance**2, median(noises.tolist())))
    level = weights @ values / weights.sum()
    spread = weights @ (values - level) ** 2 / weights.sum() * len(values) / (len(values) - 1)
    spread = max(spread, noises.min())
    own_weight, at = spread / (spread + noises), np.append(0, 1 + np.flatnonzero(known))
    means[:], variances[:] = level, spread
    means[at], variances[at] = level + own_weight * (values - level), own_weight * noises
    return ArmPosterior(means, np.sqrt(variances))
