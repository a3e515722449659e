"""Each arm's chance of being the best. It is a best guess, and proves nothing.

The arms' true means are taken to be normal about one level, and as far apart as their estimates
are. That draws the estimates together, by half where they differ only by noise.
"""

from statistics import median
from typing import NamedTuple

import numpy as np

from longarm.verdict.comparison import Comparison
from longarm.verdict.estimates import Floats

_DRAWS = 8_000
_MOST_NUMBERS = 500_000
_LEAST_SIZE = 2


class ArmPosterior(NamedTuple):
    means: Floats
    deviations: Floats

    def likeliest(self, is_eligible: list[bool]) -> int:
        scores = self.best_probabilities() if len(self.means) > 2 else self.means
        return int(np.where(is_eligible, scores, -np.inf).argmax())

    def best_probabilities(self) -> Floats:
        count = len(self.means)
        if not self.deviations.any() and not np.ptp(self.means):
            return np.full(count, 1 / count)
        half = np.random.default_rng(0).normal(
            size=(min(_DRAWS, _MOST_NUMBERS // count) // 2, count)
        )
        best = (self.means + self.deviations * np.concatenate([half, -half])).argmax(axis=1)
        return np.bincount(best, minlength=count) / len(best)


def posterior(comparison: Comparison, unseen: int = 0) -> ArmPosterior:
    """For the comparison's own arm, its rivals, and then so many arms of which nothing is known."""
    gaps = comparison.gaps
    known = (gaps.size >= _LEAST_SIZE) & (gaps.error > 0)
    means, variances = np.zeros((2, 1 + len(known) + unseen))
    if not known.any():
        return ArmPosterior(means, variances)
    # The arm's own error is in all of its gaps, and the rest of each is the rival's.
    errors = gaps.error[known] ** 2
    shared = (errors * comparison.own_part[known]).min()
    values, noises = np.append(0, -gaps.value[known]), np.append(shared, errors - shared)
    # The noisiest estimates have the least say in where the arms lie, and how far apart.
    distance = median(np.abs(values - median(values.tolist())).tolist())
    weights = 1 / (noises + max(distance**2, median(noises.tolist())))
    level = weights @ values / weights.sum()
    spread = weights @ (values - level) ** 2 / weights.sum() * len(values) / (len(values) - 1)
    spread = max(spread, noises.min())
    trust, at = spread / (spread + noises), np.append(0, 1 + np.flatnonzero(known))
    means[:], variances[:] = level, spread
    means[at], variances[at] = level + trust * (values - level), trust * noises
    return ArmPosterior(means, np.sqrt(variances))
