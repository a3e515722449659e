"""Gaussian Thompson sampling, from each arm's sample mean and variance.

After Thompson (1933), "On the likelihood that one unknown probability exceeds another". It trusts
every outcome, which makes it the baseline for the learners that do not.

>>> from longarm.learners.base import Arm
>>> from longarm.learners.player import Player
>>> player = Player(ThompsonSettings().build(), seed=b"example")
>>> offer = Offer([Arm("slow"), Arm("fast")])
>>> for _ in range(300):
...     choice = player.choose(offer)
...     _ = player.learn(Outcome(choice, loss=0.9 if choice.arm.name == "slow" else 0.5))
>>> player.choose(offer).probabilities
[0.0, 1.0]
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from longarm.learners.base import LearnerSettings, SequentialLearner, State, Treatment
from longarm.learners.memory import remember
from longarm.learners.offers import Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness

WARM_UP = 100
_DRAWS = 128
# Breaks ties at random between arms whose outcomes never vary.
_SMALLEST_ERROR = 1e-150


class ThompsonSettings(LearnerSettings):
    """The usual choice for well-behaved outcomes; one outlier can mislead it for long."""

    kind: Literal["thompson"] = "thompson"

    def build(self) -> "Thompson":
        return Thompson()


class _Sample(NamedTuple):
    size: int = 0
    mean: float = 0.0
    squares: float = 0.0

    def including(self, loss: float) -> "_Sample":
        """Welford's update."""
        mean = self.mean + (loss - self.mean) / (self.size + 1)
        return _Sample(self.size + 1, mean, self.squares + (loss - self.mean) * (loss - mean))

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.squares / (self.size * (self.size - 1))) + _SMALLEST_ERROR


_EMPTY = _Sample()


class Thompson(SequentialLearner):
    reads_only_arms = True

    def __init__(self) -> None:
        self._samples: dict[str, _Sample] = {}

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        samples = [self._samples.get(arm.name, _EMPTY) for arm in offer.arms]
        warm = [sample for sample in samples if sample.size >= WARM_UP]
        if not warm:
            return [1 / len(samples)] * len(samples)
        wins = _winning_shares(warm, randomness.generator())
        if len(warm) == len(samples):
            return wins
        # Arms still warming up come first, but the others win back their even share as they are
        # played on: an arm that is added late, or never reports, must not take all the traffic.
        surplus = sum(sample.size - WARM_UP for sample in warm)
        warm_share = min(1, (surplus + 1) / WARM_UP) * len(warm) / len(samples)
        cold_probability = (1 - warm_share) / (len(samples) - len(warm))
        warm_probabilities = (warm_share * share for share in wins)
        return [
            next(warm_probabilities) if sample.size >= WARM_UP else cold_probability
            for sample in samples
        ]

    def expected_losses(self, offer: Offer) -> Sequence[float]:
        samples = (self._samples.get(arm.name) for arm in offer.arms)
        return [sample.mean if sample else math.inf for sample in samples]

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        name = outcome.choice.arm.name
        remember(self._samples, name, self._samples.get(name, _EMPTY).including(outcome.loss))
        return Treatment.USED

    def dump(self) -> State:
        return {"samples": {name: list(sample) for name, sample in self._samples.items()}}

    def restore(self, state: State) -> None:
        self._samples = {name: _Sample(*sample) for name, sample in state["samples"].items()}


def _winning_shares(samples: Sequence[_Sample], generator: np.random.Generator) -> list[float]:
    """How often each arm has the least of some posterior draws.

    Playing from these shares is playing the winner of one draw, which is Thompson's rule exactly.
    """
    least = min(sample.mean for sample in samples)
    draws = generator.standard_normal((_DRAWS, len(samples)))
    draws *= [sample.standard_error for sample in samples]
    draws += [sample.mean - least for sample in samples]
    wins = np.bincount(draws.argmin(axis=1), minlength=len(samples))
    shares: list[float] = (wins / _DRAWS).tolist()
    return shares
