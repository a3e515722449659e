"""How much traffic it takes to tell two arms apart, in the clear and under each mechanism."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from longarm.experiments.privacy import STEPS

SIGNIFICANCE = 0.05
POWER = 0.8


@dataclass(frozen=True)
class Question:
    """Two arms whose means are `mean` and `mean + difference`, with outcomes in [low, high]."""

    epsilon: float
    low: float
    high: float
    mean: float
    difference: float
    deviation: float | None = None
    """The outcomes' standard deviation. None means that each is either `low` or `high`."""

    def __post_init__(self) -> None:
        if not 0.001 <= self.epsilon <= 100:
            raise ValueError("epsilon must be between 0.001 and 100")
        if not 0 < self.high - self.low < math.inf:
            raise ValueError("low and high must be finite, with low below high")
        if not all(self.low <= m <= self.high for m in (self.mean, self.mean + self.difference)):
            raise ValueError(
                f"the mean, and the mean plus the difference, must be between low ({self.low:g}) "
                f"and high ({self.high:g})"
            )
        if not abs(self.difference) >= 1e-12 * (self.high - self.low):
            raise ValueError("the difference is too near 0 for any traffic to detect")
        widest = math.sqrt(self.mean - self.low) * math.sqrt(self.high - self.mean)
        if self.deviation is not None and not 0 <= self.deviation <= widest * (1 + 1e-9):
            raise ValueError(
                f"with this mean and these bounds, the deviation must be between 0 and {widest:g}"
            )


def reports_per_arm(question: Question) -> dict[str, int]:
    """For a two-sided z-test of the means, read once: in the clear, and by mechanism."""
    gap = question.difference / (question.high - question.low)
    z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2) + NormalDist().inv_cdf(POWER)
    return {name: max(math.ceil(z**2 * v / gap**2), 1) for name, v in variances(question).items()}


def variances(question: Question) -> dict[str, float]:
    """Those of one report from each arm, summed, on a range of 1."""
    width, epsilon = question.high - question.low, question.epsilon
    gap = question.difference / width
    first = (question.mean - question.low) / width
    means = (first, first + gap)
    if question.deviation is None:
        clear = sum(mean * (1 - mean) for mean in means)
    else:
        clear = 2 * (question.deviation / width) ** 2
    return {
        "none": clear,
        "laplace": clear + 2 * _laplace_variance(epsilon),
        "one-bit": sum(_one_bit_variance(mean, epsilon) for mean in means),
    }


def _laplace_variance(epsilon: float) -> float:
    """Of the noise alone, on a range of 1. It is very nearly 2/ε²."""
    return 0.5 / (STEPS * math.sinh(epsilon / STEPS / 2)) ** 2


def _one_bit_variance(mean: float, epsilon: float) -> float:
    """Of the whole estimate: a bit's law depends on the outcomes' mean alone."""
    return mean * (1 - mean) + math.exp(epsilon) / math.expm1(epsilon) ** 2
