"""Longarm and Vowpal Wabbit, each filling a page and learning from what was seen of it."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.play import reported, settings_of
from longarm import Bandit
from longarm_client.types import ArmSettings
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
        self._bandit = Bandit(seed=seed)
        self._names: list[str] = []

    def __call__(self, round_: Round) -> Sequence[int]:
        if (names := [arm.name for arm in round_.arms]) != self._names:
            new = [settings_of(arm) for arm in round_.arms if arm.name not in self._names]
            gone = [name for name in self._names if name not in names]
            removed: list[ArmSettings] = [{"name": name, "status": "removed"} for name in gone]
            self._bandit.update(arms=new + removed)
            self._names = names
        page = self._bandit.act(context=round_.context, count=len(round_.attention)).ranking
        played = [names.index(decision.arm) for decision in page]
        reported(self._bandit, page, "reward", _rewards(round_, played))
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
        played, probabilities = zip(*(scores[0] for scores in predicted), strict=True)
        costs = (-min(reward, self._cap) for reward in _rewards(round_, played))
        labels = zip(played, costs, probabilities, slots, strict=True)
        self._workspace.learn([*head, *(f"ccb slot {a}:{c}:{p} {s}" for a, c, p, s in labels)])
        return played


def _action(arm: Arm) -> str:
    assert isinstance(arm.features, dict)
    length = (arm.features["minutes"] - 6) / 2
    return f"ccb action |a topic={arm.features['topic']} length:{length:.2f} |i {arm.name}"
