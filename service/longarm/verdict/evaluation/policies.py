"""What another policy would have earned, from a log of random choices.

In each round the policy gives the logged arm the probability π, where the log gave it p. Let
w = π/p. Plain importance weighting averages wy. Two other terms have a mean of 0 whatever the
outcomes are: w − 1, and w·q(logged arm) − Σπ·q, where q is any prediction that was made before the
round. Subtracting both in full gives the doubly robust estimate (Dudík, Langford and Li, 2011).
Here least squares decides how much of each to subtract, so a useless model adds no noise.

If the policy plays arms that the log never played, the mean weight falls short of 1. Nothing is
known about that share of its choices, so the interval grows by what they might have earned.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from longarm.common.arrays import Floats
from longarm.verdict.clusters import BUCKETS, bucket_of, if_significant
from longarm.verdict.estimates import Interval, divide
from longarm.verdict.sums import FEW_EVENTS, OutcomeNoise

_ONE, _WEIGHTED, _WEIGHT, _MODEL, _OUTCOME = range(_TERMS := 5)
_Z = 2.24
"""The standard errors needed for two intervals to hold together at 95%."""
_UNSEEN = 3
"""The interval allows for this many large outcomes being absent from the sample."""
_LARGEST_WEIGHT = 1e30


class PolicyEstimate(NamedTuple):
    estimate: Interval
    difference: Interval
    """The estimate minus the mean that was actually earned."""
    size: float
    """The effective sample size."""
    shortfall: float
    """How far the mean weight is below 1, beyond what noise explains."""
    has_enough_large: bool


class PolicySums(Struct):
    """Sums of the terms' products, up to three at a time. They give the first three moments of any
    linear combination of the terms."""

    products: Floats = field(default_factory=lambda: np.zeros((_TERMS,) * 3))
    buckets: Floats = field(default_factory=lambda: np.zeros((BUCKETS, _TERMS)))
    """The terms' sums by the subject's hash bucket, for the design effect."""

    @property
    def rounds(self) -> int:
        return int(self.products[_ONE, _ONE, _ONE])

    def add(
        self,
        weight: float,
        outcome: float,
        predicted: float,
        expected: float,
        subject: str | None = None,
    ) -> None:
        """Add a round. `predicted` is the model's prediction for the logged arm, and `expected` is
        its mean prediction under the policy's probabilities."""
        weight = min(weight, _LARGEST_WEIGHT)
        terms = np.array([1, weight * outcome, weight - 1, weight * predicted - expected, outcome])
        self.buckets[bucket_of(subject, self.rounds)] += terms
        self.products += terms[:, None, None] * terms[:, None] * terms

    def value(self, uses_model: bool) -> PolicyEstimate:
        count, totals = self.products[_ONE, _ONE, _ONE], self.products[_ONE, _ONE]
        means = totals / count
        spread = self.products[_ONE] - np.outer(totals, means)
        size = float(divide((count + totals[_WEIGHT]) ** 2, self._squared_weights()))
        margin = 2 * np.sqrt(max(spread[_WEIGHT, _WEIGHT], 0)) / count
        shortfall = float(-np.sign(means[_WEIGHT]) * max(abs(means[_WEIGHT]) - margin, 0))

        squares, cubes = self._moments(np.eye(_TERMS)[_OUTCOME])
        large = float(divide(abs(cubes), squares) + 2 * np.sqrt(squares / count))
        unseen, unknown = _UNSEEN * large / max(size, 1), abs(shortfall) * large
        controls = [_WEIGHT, _MODEL] if uses_model else [_WEIGHT]
        units = np.sqrt(np.maximum(spread.diagonal()[controls], 1e-300))

        def interval(played: float) -> Interval:
            mix = np.zeros(_TERMS)
            mix[[_WEIGHTED, _OUTCOME]] = 1, played
            scaled = spread[np.ix_(controls, controls)] / units / units[:, None]
            mix[controls] = (
                -np.linalg.lstsq(scaled, spread[controls] @ mix / units, 1e-9)[0] / units
            )
            second, third = self._moments(mix)
            skew = (_Z**2 - 1) / 6 * float(divide(abs(third), second))
            middle = float(mix @ means)
            by_bucket = self.buckets @ mix - middle * self.buckets[:, _ONE]
            effect = if_significant(divide(by_bucket @ by_bucket, second))
            radius = (
                float(np.hypot((_Z * np.sqrt(effect * second) + skew) / count, unseen)) + unknown
            )
            return Interval(estimate=middle, low=middle - radius, high=middle + radius)

        is_sound = bool(
            count * OutcomeNoise(np.array([count, squares, cubes])).large_share >= FEW_EVENTS
        )
        return PolicyEstimate(interval(0), interval(-1), size, shortfall, is_sound)

    def _squared_weights(self) -> float:
        pairs = self.products[_ONE]
        return float(pairs[_WEIGHT, _WEIGHT] + 2 * pairs[_ONE, _WEIGHT] + pairs[_ONE, _ONE])

    def _moments(self, mix: Floats) -> tuple[float, float]:
        """The sums of the squared and of the cubed deviations of this combination of the terms."""
        centred = mix.copy()
        centred[_ONE] -= mix @ self.products[_ONE, _ONE] / self.products[_ONE, _ONE, _ONE]
        squares = centred @ self.products[_ONE] @ centred
        return max(float(squares), 0.0), float(self.products @ centred @ centred @ centred)
