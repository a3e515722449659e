"""A learner with its seed: the one place where arms are drawn and randomness is handed out."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from longarm.common.versions import upgraded
from longarm.learners.base import Among, Choice, Learner, Offer, Outcome, State, Treatment
from longarm.learners.randomness import Randomness


@dataclass(slots=True)
class Policy:
    learner: Learner
    seed: bytes
    updates: int = 0
    """How many outcomes it has learned, which is also its version."""

    def choose(
        self, offers: Sequence[Offer], draws: Sequence[int], floor: float = 0.0
    ) -> list[Choice]:
        """One arm of each offer, as the learner alone would have it. It changes nothing."""
        rows = zip(offers, self.distributions(offers), draws, strict=True)
        return [self.draw(offer, with_floor(found, floor), number) for offer, found, number in rows]

    def distributions(self, offers: Sequence[Offer]) -> list[Sequence[float]]:
        """It changes nothing."""
        return self.learner.distributions(offers, self._randomness())

    def among(self, offer: Offer) -> Among:
        return self.learner.among(offer, self._randomness())

    def draw(
        self,
        offer: Offer,
        probabilities: Sequence[float],
        number: int,
        position: int = 0,
        stratified: bool = False,
    ) -> Choice:
        """Draw from the very distribution that is logged. `number` picks the random value."""
        randomness = Randomness(self.seed, f"draw {position}" if position else "draw", number)
        uniform = randomness.stratified() if stratified else randomness.uniform()
        # Scaling by the rounded total means that an arm with probability 0 is never drawn.
        cumulative = list(accumulate(probabilities))
        return Choice(offer, probabilities, bisect_right(cumulative, uniform * cumulative[-1]))

    def learn(self, outcomes: Sequence[Outcome]) -> list[Treatment]:
        treatments = self.learner.update(outcomes, Randomness(self.seed, "learn", self.updates))
        self.updates += len(outcomes)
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


def with_floor(probabilities: Sequence[float], floor: float) -> Sequence[float]:
    """`floor` is the share that is spread evenly, whatever the learner thinks."""
    even = floor / len(probabilities)
    return [even + (1 - floor) * p for p in probabilities] if floor else probabilities
