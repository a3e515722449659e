"""Plays a learner in an environment, in process, drawing arms just as the service does."""

from collections.abc import Sequence

from longarm.learners.base import Arm, Learner, Offer, Outcome
from longarm.learners.player import Player
from longarm.learners.randomness import seed_from
from longarm_simulator.environments import base as simulated
from longarm_simulator.regret import Regret


def play(learner: Learner, environment: simulated.Environment, seed: int, batch: int = 1) -> Regret:
    """Play every round. Outcomes are held back until there are `batch` of them."""
    player = Player(learner, seed_from(seed))
    regret = Regret(environment.objective)
    sign = 1.0 if environment.objective == "loss" else -1.0
    fixed_arms = _learner_arms(environment.arms)
    waiting: list[Outcome] = []
    for round_ in environment.rounds:
        arms = fixed_arms if round_.arms is environment.arms else _learner_arms(round_.arms)
        choice = player.choose(Offer(arms, round_.context, len(waiting)))
        regret.record(round_, choice.index)
        waiting.append(Outcome(choice, sign * round_.outcomes[choice.index], round_.scale))
        if len(waiting) == batch:
            for outcome in waiting:
                player.learn(outcome)
            waiting.clear()
    return regret


def _learner_arms(arms: Sequence[simulated.Arm]) -> tuple[Arm, ...]:
    return tuple(Arm(arm.name, arm.features) for arm in arms)
