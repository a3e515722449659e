"""Equal chances for all: a classic A/B test, and the yardstick for the other learners.

>>> from longarm.learners.base import Arm
>>> from longarm.learners.player import Player
>>> player = Player(UniformSettings().build(), seed=b"example")
>>> player.choose(Offer([Arm("a"), Arm("b")])).probabilities
[0.5, 0.5]
"""

from collections.abc import Sequence
from typing import Literal

from longarm.learners.base import Learner, LearnerSettings, Offer, Outcome, State, Treatment
from longarm.learners.randomness import Randomness


class UniformSettings(LearnerSettings):
    """Plays every offered arm equally often, whatever the outcomes."""

    kind: Literal["uniform"] = "uniform"

    def build(self) -> "Uniform":
        return Uniform()


class Uniform(Learner):
    def distributions(
        self, offers: Sequence[Offer], randomness: Randomness
    ) -> list[Sequence[float]]:
        return [[1 / len(offer.arms)] * len(offer.arms) for offer in offers]

    def update(self, outcomes: Sequence[Outcome], randomness: Randomness) -> list[Treatment]:
        return [Treatment.USED] * len(outcomes)

    def dump(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass
