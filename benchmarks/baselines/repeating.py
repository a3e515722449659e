"""The median-of-means baselines play one arm many times over before they learn from it."""

from abc import abstractmethod

import numpy as np

from benchmarks.baselines.linear_baseline import LinearBaseline, LinearProblem
from longarm.learners.base import State, Treatment
from longarm.learners.ellipsoid import Array, Ellipsoid
from longarm.learners.offers import Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness


class RepeatingBaseline(LinearBaseline):
    """Meant for fixed arms. While the repeated arm is not on offer, nothing is learned."""

    def __init__(self, problem: LinearProblem, repeats: int) -> None:
        super().__init__(problem)
        self._repeats = repeats
        self._epochs = 0
        self._repeated: list[float] = []
        self._rewards: list[float] = []

    @abstractmethod
    def _end_epoch(self, ellipsoid: Ellipsoid, vector: Array, rewards: Array) -> None:
        """Take in the rewards of all of one arm's repeats."""

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        repeated = [arm.features == self._repeated for arm in offer.arms]
        if matches := sum(repeated):
            return [match / matches for match in repeated]
        return super().probabilities(offer, randomness)

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        choice = outcome.choice
        # A late outcome must not start an epoch on an arm that is no longer the best guess.
        if not self._repeated and not self.probabilities(choice.offer, randomness)[choice.index]:
            return Treatment.SKIPPED
        return super().learn(outcome, randomness)

    def _update(
        self, ellipsoid: Ellipsoid, vector: Array, reward: float, scale: float | None
    ) -> Treatment:
        self._repeated = self._repeated or vector.tolist()
        if vector.tolist() != self._repeated:
            return Treatment.SKIPPED
        self._rewards.append(reward)
        if len(self._rewards) == self._repeats:
            self._epochs += 1
            self._end_epoch(ellipsoid, vector, np.array(self._rewards))
            self._repeated, self._rewards = [], []
        return Treatment.USED

    def dump(self) -> State:
        return super().dump() | {"epoch": [self._epochs, self._repeated, list(self._rewards)]}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._epochs, self._repeated, rewards = state["epoch"]
        self._rewards = list(rewards)
