"""A fitted regression, ready to answer. It follows from the stored state, and is never stored."""

from collections.abc import Sequence

import numpy as np

from longarm.learners.auto.context.moments import Moments
from longarm.learners.auto.context.regression import OWN, fit, least_relevance
from longarm.learners.auto.exploration import Array

# A term is useless if it explains less than this many outcomes' worth of noise.
_USEFUL = 4.0
_LEAST_PROVEN = 0.1


class Predictor:
    """Leaves out the constant term: an arm's own mean holds that, and is what follows its drift."""

    def __init__(self, moments: Moments, relevance: Array, noise_variance: float) -> None:
        self.fit = fit(moments.sums, relevance)
        self._groups = dict(moments.groups)
        self._typical = moments.typical_values()
        self._slopes = self.fit.coefficients.copy()
        self._slopes[:, 0] = 0
        weights = np.sqrt(_proven(relevance[OWN], moments.outcomes))
        weights[0] = 0
        self._covariances = noise_variance * np.outer(weights, weights) * self.fit.covariances
        squares = moments.sums.diagonal(axis1=1, axis2=2)[:, :-1]
        self._usefulness = (self._slopes**2 * squares).sum(axis=0) / noise_variance

    @property
    def freedom_per_group(self) -> float:
        return float(self.fit.freedom.sum()) / max(1, len(self._groups))

    def predict(self, arms: Sequence[str], values: Array) -> tuple[Array, Array]:
        """The variance is 0 at the values that an arm is usually played with."""
        groups = np.array([self._groups.get(arm, 0) for arm in arms])
        unusual = values - self._typical.take(groups, axis=0)
        if len(arms) <= len(self._covariances):
            spread = (unusual[:, np.newaxis] @ self._covariances.take(groups, axis=0))[:, 0]
        else:  # Too many arms to copy a matrix for each.
            spread = unusual @ self._covariances[0]
            for row in groups.nonzero()[0]:
                spread[row] = unusual[row] @ self._covariances[groups[row]]
        means = np.vecdot(values, self._slopes.take(groups, axis=0))
        return means, np.maximum(np.vecdot(spread, unusual), 0.0)

    def explained(self, moments: Moments) -> dict[str, float]:
        """For each arm with a group, the mean effect that this fit gives to its outcomes."""
        typical = moments.typical_values()
        return {
            arm: float(typical[group] @ self._slopes[self._groups.get(arm, 0)])
            for arm, group in moments.groups.items()
        }

    def useless_terms(self) -> list[int]:
        """The least useful first."""
        order = self._usefulness.argsort(kind="stable").tolist()
        return [term for term in order if term and self._usefulness[term] < _USEFUL]


def _proven(own_relevance: Array, outcomes: float) -> Array:
    """How much of each term's doubt is worth exploring for: little, while nothing speaks for it."""
    least = least_relevance(outcomes, len(own_relevance))[OWN]
    proven = 1 - least / np.maximum(own_relevance, least)
    return np.where(own_relevance > 0, np.maximum(proven, _LEAST_PROVEN), 1.0)
