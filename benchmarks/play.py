"""Plays a simulated environment in process, through `Bandit` or with a bare learner.

The papers' baselines and other libraries cannot be served, so they are played as bare learners.
"""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from longarm import Bandit
from longarm.learners.base import Learner
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player
from longarm.learners.randomness import seed_from
from longarm_client import Decision, LongarmError
from longarm_client.types import ArmSettings, LearnerSettings
from longarm_simulator.environments import base as simulated
from longarm_simulator.regret import Regret


def play_served(
    learner: LearnerSettings, environment: simulated.Environment, seed: int, batch: int = 1
) -> Regret:
    """Plays through `Bandit`, so the regret includes the traffic that is spent on a verdict."""
    objective, regret = environment.objective, Regret(environment.objective)
    arms = list(map(settings_of, environment.arms))
    bandit = Bandit(arms=arms, objective=objective, learner=learner, seed=seed)
    while rounds := list(islice(environment.rounds, batch)):
        requests: list[dict[str, Any]] = [{"context": round_.context} for round_ in rounds]
        for request, round_ in zip(requests, rounds, strict=True):
            if round_.arms is not environment.arms:
                request["arms"] = list(map(settings_of, round_.arms))
        decisions, outcomes = decided(bandit, requests), []
        for round_, decision in zip(rounds, decisions, strict=True):
            index = [arm.name for arm in round_.arms].index(decision.arm)
            regret.record(round_, index)
            outcomes.append(round_.outcomes[index])
        reported(bandit, decisions, objective, outcomes)
    return regret


def settings_of(arm: simulated.Arm) -> ArmSettings:
    return {"name": arm.name, "features": arm.features}


def decided(bandit: Bandit, requests: Sequence[Mapping[str, Any]]) -> list[Decision]:
    return _unless_refused(bandit.act_batch(requests))


def reported(
    bandit: Bandit, decisions: Sequence[Decision], field: str, outcomes: Sequence[float]
) -> None:
    pairs = zip(decisions, outcomes, strict=True)
    _unless_refused(
        bandit.feedback_batch([{"decision": one, field: value} for one, value in pairs])
    )


def _unless_refused(results: list[Any]) -> list[Any]:
    for result in results:
        if isinstance(result, LongarmError):
            raise result
    return results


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
