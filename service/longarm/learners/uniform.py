"""Equal probabilities for all arms: a classic A/B test, and the baseline for the other learners.

>>> from longarm.learners.base import Arm, Offer
>>> from longarm.learners.player import Player
>>> player = Player(UniformSettings().build(), seed=b"example")
>>> player.choose(Offer([Arm("a"), Arm("b")])).probabilities
[0.5, 0.5]
"""

from typing import Literal

import numpy as np

from longarm.common.arrays import Floats, Ints
from longarm.learners.base import Learner, LearnerSettings, State, Treatment
from longarm.learners.offers import Offers
from longarm.learners.outcomes import Outcomes
from longarm.learners.randomness import Randomness


class UniformSettings(LearnerSettings):
    """Plays every offered arm equally often, whatever the outcomes."""

    kind: Literal["uniform"] = "uniform"

    def build(self) -> "Uniform":
        return Uniform()


class Uniform(Learner):
    def distributions(self, offers: Offers, randomness: Randomness) -> Floats:
        return offers.by_arm_set(lambda arms: [1 / len(arms)] * len(arms))

    def update(self, outcomes: Outcomes, randomness: Randomness) -> Ints:
        return np.full(len(outcomes), Treatment.USED)

    def dump(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass
