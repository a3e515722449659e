"""Plays a learner round by round, with no service: for examples, tests and benchmarks."""

from longarm.learners.base import Choice, Learner, Offer, Outcome, Treatment
from longarm.learners.policy import Policy


class Player:
    """It makes the very choices that an experiment with this seed would."""

    def __init__(self, learner: Learner, seed: bytes) -> None:
        self.policy = Policy(learner, seed)
        self.draws = 0

    def choose(self, offer: Offer, floor: float = 0.0) -> Choice:
        [choice] = self.policy.choose([offer], [self.draws], floor)
        self.draws += 1
        return choice

    def learn(self, outcome: Outcome) -> Treatment:
        [treatment] = self.policy.learn([outcome])
        return treatment
