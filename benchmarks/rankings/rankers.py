"""Longarm and Vowpal Wabbit, each filling a page and learning from what was seen of it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np

from benchmarks.in_memory import InMemory
from longarm.decisions.lifecycle import FeedbackGiven
from longarm.decisions.model import OBJECTIVE
from longarm.decisions.questions import Shape
from longarm.experiments.patch import ExperimentPatch, patched
from longarm_simulator.environments.base import Arm, Round
from longarm_simulator.environments.rankings import HomePage
from longarm_simulator.regret import Regret

Ranker = Callable[[Round], Sequence[int]]


def regret_share(ranker: Ranker, world: HomePage, rounds: int, seed: int) -> float:
    regret = Regret("reward")
    for round_ in world.build(rounds, np.random.default_rng(seed)).rounds:
        regret.record(round_, *ranker(round_))
    return regret.total / regret.uniform_total


def _rewards(round_: Round, played: Sequence[int]) -> list[float]:
    return [round_.outcomes[arm] * (at < round_.depth) for at, arm in enumerate(played)]


class Longarm:
    """The articles are the experiment's own arms, and a patch replaces one."""

    def __init__(self, seed: int) -> None:
        self._service = InMemory({}, seed)

    def __call__(self, round_: Round) -> Sequence[int]:
        experiment, names = self._service.experiment, [arm.name for arm in round_.arms]
        if new := [asdict(arm) for arm in round_.arms if not experiment.catalog.has(arm.name)]:
            old = [arm.name for arm in experiment.settings.arms if arm.name not in names]
            arms = new + [{"name": name, "status": "removed"} for name in old]
            patch = ExperimentPatch.model_validate({"arms": arms})
            experiment.configure(patched(experiment.settings, patch))
        page = self._service.rank(0, Shape(len(round_.attention)), round_.context)
        played = [names.index(decision.choice.arm.name) for decision in page]
        for decision, reward in zip(page, _rewards(round_, played), strict=True):
            self._service.apply(decision, FeedbackGiven({OBJECTIVE: reward}), 0)
        return played


class Wabbit:
    """`--ccb_explore_adf`, which crosses each feature with the slot by itself."""

    def __init__(self, options: str, cap: float, seed: int) -> None:
        from vowpalwabbit import Workspace

        self._workspace = Workspace(f"--ccb_explore_adf --random_seed {seed} {options}", quiet=True)
        self._cap = cap

    def __call__(self, round_: Round) -> Sequence[int]:
        reader = " ".join(f"{key}={value}" for key, value in (round_.context or {}).items())
        head = [f"ccb shared |c {reader}", *map(_action, round_.arms)]
        slots = [f"|s slot{at}" for at in range(len(round_.attention))]
        predicted = self._workspace.predict([*head, *(f"ccb slot {slot}" for slot in slots)])
        played, chances = zip(*(scores[0] for scores in predicted), strict=True)
        costs = (-min(reward, self._cap) for reward in _rewards(round_, played))
        labels = zip(played, costs, chances, slots, strict=True)
        self._workspace.learn([*head, *(f"ccb slot {a}:{c}:{p} {s}" for a, c, p, s in labels)])
        return played


def _action(arm: Arm) -> str:
    assert isinstance(arm.features, dict)
    length = (arm.features["minutes"] - 6) / 2
    return f"ccb action |a topic={arm.features['topic']} length:{length:.2f} |i {arm.name}"
