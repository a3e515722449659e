"""A learner with its seed: the one place where arms are drawn and randomness is handed out."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from longarm.common.versions import upgraded
from longarm.learners.base import Choice, Learner, Offer, Outcome, State, Treatment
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
        """Draw from the very distribution that is returned, so a logged probability is true.

        It changes nothing. `draws` has a number for each offer, which picks its random value, and
        `floor` is the share of a distribution that is spread evenly, whatever the learner thinks.
        """
        randomness = Randomness(self.seed, "probabilities", self.updates)
        return self.draw(offers, self.learner.distributions(offers, randomness), draws, floor)

    def draw(
        self,
        offers: Sequence[Offer],
        distributions: Sequence[Sequence[float]],
        draws: Sequence[int],
        floor: float,
    ) -> list[Choice]:
        choices = []
        for offer, probabilities, number in zip(offers, distributions, draws, strict=True):
            if floor:
                even = floor / len(probabilities)
                probabilities = [even + (1 - floor) * p for p in probabilities]
            index = _draw(probabilities, Randomness(self.seed, "draw", number).uniform())
            choices.append(Choice(offer, probabilities, index))
        return choices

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


def _draw(probabilities: Sequence[float], uniform: float) -> int:
    # Scaling by the rounded total means that an arm with probability 0 is never drawn.
    cumulative = list(accumulate(probabilities))
    return bisect_right(cumulative, uniform * cumulative[-1])
