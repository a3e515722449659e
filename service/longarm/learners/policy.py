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
    choices: int = 0
    updates: int = 0

    def choose(self, offer: Offer, floor: float = 0.0) -> Choice:
        """Draw from the very distribution that is returned, so a logged probability is true.

        `floor` is the share of it that is spread evenly, whatever the learner thinks.
        """
        probabilities = self.learner.probabilities(
            offer, Randomness(self.seed, "probabilities", self.updates)
        )
        if floor:
            even = floor / len(probabilities)
            probabilities = [even + (1 - floor) * p for p in probabilities]
        index = _draw(probabilities, Randomness(self.seed, "draw", self.choices).uniform())
        self.choices += 1
        return Choice(offer, probabilities, index)

    def learn(self, outcome: Outcome) -> Treatment:
        treatment = self.learner.learn(outcome, Randomness(self.seed, "learn", self.updates))
        self.updates += 1
        return treatment

    def dump(self) -> State:
        return {
            "version": self.learner.state_version,
            "choices": self.choices,
            "lessons": self.updates,
            "learner": self.learner.dump(),
        }

    def restore(self, state: State) -> None:
        self.choices = state["choices"]
        self.updates = state["lessons"]
        learner = self.learner
        learner.restore(
            upgraded(state["learner"], state["version"], learner.state_version, learner.upgrades)
        )


def _draw(probabilities: Sequence[float], uniform: float) -> int:
    # Scaling by the rounded total means that an arm with probability 0 is never drawn.
    cumulative = list(accumulate(probabilities))
    return bisect_right(cumulative, uniform * cumulative[-1])
