"""What another policy would have earned, from a log of random choices.

In each round the policy gives the logged arm the chance π, where the log gave it p, and w = π/p.
Plain importance weighting averages wy. Two terms have a mean of 0 whatever the outcomes are: w − 1,
and w·q(logged arm) − Σπ·q, for any prediction q that was made before the round. Subtracting both in
full is the doubly robust estimate (Dudík, Langford and Li, 2011). Here least squares says how much
of each to subtract, so a useless model adds no noise.

Where the policy plays arms that the log never did, the weights fall short of 1. Nothing is known of
that share of its choices, and the interval grows by what they might have earned.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from longarm.verdict.estimates import Floats, Interval, divide
from longarm.verdict.sums import FEW_EVENTS, OutcomeNoise

_ONE, _WEIGHTED, _WEIGHT, _MODEL, _OUTCOME = range(_TERMS := 5)
_Z = 2.24
"""Standard errors, for two intervals that hold together at 95%."""
_UNSEEN = 3
"""So many large outcomes may be missing from the rounds that count, by chance alone."""
_LARGEST_WEIGHT = 1e30


class PolicyEstimate(NamedTuple):
    estimate: Interval
    difference: Interval
    """From what was played."""
    size: float
    """How many equally weighted outcomes would tell as much."""
    shortfall: float
    """1 less the mean weight, as far as chance does not explain it."""
    has_enough_large: bool


class PolicySums(Struct):
    """The terms' products, up to three at a time, from which any mix of them has its moments."""

    products: Floats = field(default_factory=lambda: np.zeros((_TERMS,) * 3))

    @property
    def rounds(self) -> int:
        return int(self.products[_ONE, _ONE, _ONE])

    def add(self, weight: float, outcome: float, predicted: float, expected: float) -> None:
        """`predicted` is for the logged arm, and `expected` for the policy's own mix of arms."""
        weight = min(weight, _LARGEST_WEIGHT)
        terms = np.array([1, weight * outcome, weight - 1, weight * predicted - expected, outcome])
        self.products += terms[:, None, None] * terms[:, None] * terms

    def value(self, uses_model: bool) -> PolicyEstimate:
        count, totals = self.products[_ONE, _ONE, _ONE], self.products[_ONE, _ONE]
        means = totals / count
        spread = self.products[_ONE] - np.outer(totals, means)
        size = float(divide((count + totals[_WEIGHT]) ** 2, self._squared_weights()))
        doubt = 2 * np.sqrt(max(spread[_WEIGHT, _WEIGHT], 0)) / count
        shortfall = float(-np.sign(means[_WEIGHT]) * max(abs(means[_WEIGHT]) - doubt, 0))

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
            radius = float(np.hypot((_Z * np.sqrt(second) + skew) / count, unseen)) + unknown
            middle = float(mix @ means)
            return Interval(estimate=middle, low=middle - radius, high=middle + radius)

        is_sound = bool(
            count * OutcomeNoise(np.array([count, squares, cubes])).large_share >= FEW_EVENTS
        )
        return PolicyEstimate(interval(0), interval(-1), size, shortfall, is_sound)

    def _squared_weights(self) -> float:
        pairs = self.products[_ONE]
        return float(pairs[_WEIGHT, _WEIGHT] + 2 * pairs[_ONE, _WEIGHT] + pairs[_ONE, _ONE])

    def _moments(self, mix: Floats) -> tuple[float, float]:
        """The sums of its squares and of its cubes, about its mean."""
        centred = mix.copy()
        centred[_ONE] -= mix @ self.products[_ONE, _ONE] / self.products[_ONE, _ONE, _ONE]
        squares = centred @ self.products[_ONE] @ centred
        return max(float(squares), 0.0), float(self.products @ centred @ centred @ centred)
