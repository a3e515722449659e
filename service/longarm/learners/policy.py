"""A learner with its seed: the one place where arms are drawn and randomness is handed out."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from longarm.common.arrays import Floats, Ints
from longarm.common.versions import upgraded
from longarm.learners.base import Learner, State, SubsetDistribution
from longarm.learners.offers import Offer, Offers
from longarm.learners.outcomes import Outcomes
from longarm.learners.randomness import Randomness, stratified_uniforms, uniforms


@dataclass(slots=True)
class Policy:
    learner: Learner
    seed: bytes
    updates: int = 0
    """The number of outcomes learned, which also serves as the policy's version."""

    def distributions(self, offers: Offers) -> Floats:
        """Returns a row for each offer, padded with zeros. This changes no state."""
        if not offers.arms:
            return np.zeros((0, 0))
        return self.learner.distributions(offers, self._randomness())

    def among(self, offer: Offer) -> SubsetDistribution:
        return self.learner.among(offer, self._randomness())

    def draw(
        self, probabilities: Floats, numbers: Ints, position: int = 0, stratified: bool = False
    ) -> Ints:
        """Draws an arm's index for each row, from exactly the distribution that is logged.

        A row's random value depends only on its item in `numbers`, so batching changes no draw.
        """
        generate = stratified_uniforms if stratified else uniforms
        values = generate(self.seed, f"draw {position}" if position else "draw", numbers)
        # Scaling by the rounded total means that an arm with probability 0 is never drawn.
        if len(values) == 1:
            # For one row, plain Python gives the same result in a third of numpy's time.
            sums = list(accumulate(probabilities[0].tolist()))
            return np.array([bisect_right(sums, values.item() * sums[-1])])
        cumulative = probabilities.cumsum(axis=1)
        drawn: Ints = (cumulative <= values[:, None] * cumulative[:, -1:]).sum(axis=1)
        return drawn

    def learn(self, outcomes: Outcomes) -> Ints:
        """Returns the `Treatment` of each outcome."""
        if not (count := len(outcomes.loss)):
            return np.zeros(0, np.int64)
        treatments = self.learner.update(outcomes, Randomness(self.seed, "learn", self.updates))
        self.updates += count
        return treatments

    def dump(self) -> State:
        learner = self.learner
        return {
            "version": learner.state_version,
            "updates": self.updates,
            "learner": learner.dump(),
        }

    def restore(self, state: State) -> None:
        learner = self.learner
        learner.restore(
            upgraded(state["learner"], state["version"], learner.state_version, learner.upgrades)
        )
        self.updates = state["updates"]

    def _randomness(self) -> Randomness:
        return Randomness(self.seed, "probabilities", self.updates)


def with_floor(probabilities: Floats, floor: float, counts: Ints | None = None) -> Floats:
    """Spreads the share `floor` evenly over the arms, and the rest by `probabilities`.

    `counts` has each row's number of arms. It is needed if some rows end in padding.
    """
    if not floor:
        return probabilities
    width = probabilities.shape[-1]
    if counts is None:
        return floor / max(width, 1) + (1 - floor) * probabilities
    even: Floats = (np.arange(width) < counts[:, None]) * (floor / counts[:, None])
    return even + (1 - floor) * probabilities
