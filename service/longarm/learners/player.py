"""Plays a learner round by round, with no service: for examples, tests and benchmarks."""

from collections.abc import Sequence

import numpy as np

from longarm.learners.base import Learner, Treatment
from longarm.learners.offers import Choice, Offer, Offers
from longarm.learners.outcomes import Outcome, Outcomes
from longarm.learners.policy import Policy, with_floor


class Player:
    """Makes the same choices as the learner of an experiment with this seed."""

    def __init__(self, learner: Learner, seed: bytes) -> None:
        self.policy = Policy(learner, seed)
        self.draws = 0

    def choose(self, offer: Offer, floor: float = 0.0) -> Choice:
        return self.choose_all([offer], floor)[0]

    def choose_all(self, offers: Sequence[Offer], floor: float = 0.0) -> list[Choice]:
        counts = np.array([len(offer.arms) for offer in offers])
        probabilities = with_floor(self.policy.distributions(Offers.of(offers)), floor, counts)
        drawn = self.policy.draw(probabilities, np.arange(self.draws, self.draws + len(offers)))
        self.draws += len(offers)
        rows = zip(offers, probabilities.tolist(), drawn.tolist(), strict=True)
        return [Choice(offer, row[: len(offer.arms)], index) for offer, row, index in rows]

    def learn(self, outcome: Outcome) -> Treatment:
        return self.learn_all([outcome])[0]

    def learn_all(self, outcomes: Sequence[Outcome]) -> list[Treatment]:
        return list(map(Treatment, self.policy.learn(Outcomes.of(outcomes)).tolist()))
