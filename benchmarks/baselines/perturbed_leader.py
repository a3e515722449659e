"""FTPL with skipping under either of two noises, for losses whose second moment is at most 1.

The paper's Algorithm 1 has Laplace noise, and its remark 2 names Fréchet noise as the way to lose
the √ln K in its bound. It gives no such algorithm, so that one is a variant with no proof. Both
weight a loss by 1/probability, and differ only in the noise and the rate.
"""

import math
from collections.abc import Callable, Sequence
from typing import Self

from benchmarks.baselines.fixed_arms import FixedArmsBaseline
from benchmarks.baselines.frechet_leader import frechet_probabilities
from longarm.learners.base import State, Treatment
from longarm.learners.ftpl_schedule import Schedule
from longarm.learners.laplace_leader import leader_probabilities

LeaderRule = Callable[[Sequence[float]], list[float]]


class PerturbedLeader(FixedArmsBaseline):
    def __init__(
        self, arms: Sequence[str], horizon: int, probabilities: LeaderRule, rate: float
    ) -> None:
        super().__init__(arms)
        self._probabilities_of = probabilities
        self._rate = rate
        self._threshold = Schedule(len(arms), horizon, moment=2).threshold
        self._totals = [0.0] * len(arms)
        self._current = probabilities(self._totals)

    @classmethod
    def laplace(cls, arms: Sequence[str], horizon: int, multiplier: float = 1.0) -> Self:
        """The paper's rate is √(ln K / KT)."""
        rate = Schedule(len(arms), horizon, moment=2).rate
        return cls(arms, horizon, leader_probabilities, multiplier * rate)

    @classmethod
    def frechet(cls, arms: Sequence[str], horizon: int, multiplier: float = 1.0) -> Self:
        """The largest of K draws is about √K, so a rate of 1/√T pays √(KT) for the noise."""
        return cls(arms, horizon, frechet_probabilities, multiplier / math.sqrt(horizon))

    def _weights(self) -> list[float]:
        return self._current

    def _update(self, played: int, probability: float, loss: float) -> Treatment:
        if abs(loss) > self._threshold:
            return Treatment.SKIPPED
        if loss:
            self._totals[played] += self._rate * loss / probability
            self._current = self._probabilities_of(self._totals)
        return Treatment.USED

    def dump(self) -> State:
        return {"totals": list(self._totals)}

    def restore(self, state: State) -> None:
        self._totals = list(state["totals"])
        self._current = self._probabilities_of(self._totals)
