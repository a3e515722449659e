"""How much traffic a verdict takes, by the report's own intervals."""

import math
from dataclasses import dataclass

import numpy as np

from longarm.experiments.privacy_cost import Question, variances
from longarm.statistics.intervals import Estimate
from longarm.statistics.leader import sizes_needed


@dataclass(frozen=True)
class Plan:
    """One arm is better than the others by `difference`."""

    mean: float
    difference: float
    deviation: float | None = None
    """None means that each outcome is either `low` or `high`."""
    arms: int = 2
    epsilon: float | None = None
    low: float = 0
    high: float = 1

    def decisions_to_name_it(self) -> dict[str, int]:
        """By kind of privacy, where the goal is `decide`. Half of all runs need fewer."""
        rivals = self.arms - 1
        return self._decisions(1 / math.sqrt(rivals), rivals + math.sqrt(rivals))

    def subjects_to_show_a_lift(self, holdout: float) -> dict[str, int]:
        smaller = min(holdout, 1 - holdout)
        return self._decisions(smaller / (1 - smaller), 1 / smaller)

    def _decisions(self, ratio: float, total: float) -> dict[str, int]:
        """`ratio` is the smaller group's size over the larger's, and `total` all over that size."""
        found = {}
        for kind, (variance, skew) in self._noises().items():
            one = np.array(1.0)
            estimate = Estimate(one, np.sqrt(variance * (1 + ratio)), one, np.array(skew))
            size = sizes_needed(estimate, np.array(abs(self.difference)))
            found[kind] = int(float(f"{total * size:.2g}"))
        return found

    def _noises(self) -> dict[str, tuple[float, float]]:
        """An outcome's variance and skew."""
        if self.epsilon is None and self.deviation is not None:
            if not (0 <= self.deviation < 1e100 and 1e-15 < abs(self.difference) < 1e100):
                raise ValueError("the deviation must be 0 or more, and the difference not 0")
            return {"none": (self.deviation**2, 0.0)}
        width = self.high - self.low
        question = Question(
            1 if self.epsilon is None else self.epsilon,
            self.low,
            self.high,
            self.mean,
            self.difference,
            self.deviation,
        )
        skew = (
            0.0 if self.deviation else abs(self.low + self.high - 2 * self.mean - self.difference)
        )
        return {
            kind: (both / 2 * width**2, skew if kind == "none" else 0.0)
            for kind, both in variances(question).items()
            if kind == "none" or self.epsilon is not None
        }
