"""Plays a learner in an environment, in process, drawing arms just as the service does."""

from collections.abc import Sequence
from itertools import islice

from longarm.learners.base import Arm, Learner, Offer, Outcome
from longarm.learners.player import Player
from longarm.learners.randomness import seed_from
from longarm_simulator.environments import base as simulated
from longarm_simulator.regret import Regret


def play(learner: Learner, environment: simulated.Environment, seed: int, batch: int = 1) -> Regret:
    """Play every round. A batch is chosen in one call and, if it is full, learned in another."""
    player = Player(learner, seed_from(seed))
    regret = Regret(environment.objective)
    sign = 1.0 if environment.objective == "loss" else -1.0
    fixed_arms = _learner_arms(environment.arms)
    while rounds := list(islice(environment.rounds, batch)):
        offers = []
        for pending, round_ in enumerate(rounds):
            arms = fixed_arms if round_.arms is environment.arms else _learner_arms(round_.arms)
            offers.append(Offer(arms, round_.context, pending))
        choices = player.choose_all(offers)
        outcomes = []
        for round_, choice in zip(rounds, choices, strict=True):
            regret.record(round_, choice.index)
            outcomes.append(Outcome(choice, sign * round_.outcomes[choice.index], round_.scale))
        if len(outcomes) == batch:
            player.learn_all(outcomes)
    return regret


def _learner_arms(arms: Sequence[simulated.Arm]) -> tuple[Arm, ...]:
    return tuple(Arm(arm.name, arm.features) for arm in arms)
