"""Labelled tables whose right arm shows only through noise. Regret is counted on clean means."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.arena.tables import PublicTable
from longarm_simulator.environments.base import Environment, Hints, Objective, Round
from longarm_simulator.environments.synthetic import Array, happens, student_noise

NOISY_TABLES = ("mushroom", "shuttle", "pendigits", "magic")

_MEAN_PURCHASE = math.exp(0.5)


@dataclass(frozen=True, slots=True)
class Disguise:
    objective: Objective
    right: float
    """The mean outcome of the right arm."""
    wrong: float
    noise: Callable[[Array, np.random.Generator], Array]
    hints: Hints

    def build(self, table: PublicTable, rounds: int, rng: np.random.Generator) -> Environment:
        clean = table.build(rounds, rng)
        rows = list(clean.rounds)
        means = np.where([row.means for row in rows], self.wrong, self.right)
        outcomes = self.noise(means, rng)

        def play() -> Iterator[Round]:
            for row, seen, true in zip(rows, outcomes.tolist(), means.tolist(), strict=True):
                yield Round(row.arms, seen, true, self.right, row.context)

        return Environment(self.objective, clean.arms, self.hints, play())


def _clicks(means: Array, rng: np.random.Generator) -> Array:
    return happens(means, means, rng)


def _purchases(means: Array, rng: np.random.Generator) -> Array:
    return _clicks(means / _MEAN_PURCHASE, rng) * rng.lognormal(size=means.shape)


DISGUISES = {
    "clicks": Disguise("reward", 0.15, 0.05, _clicks, Hints(moment=2, scale=0.39)),
    "student": Disguise("loss", 0.0, 1.0, student_noise(1.5), Hints(moment=1.4, scale=6.0)),
    "revenue": Disguise(
        "reward", 0.3 * _MEAN_PURCHASE, 0.1 * _MEAN_PURCHASE, _purchases, Hints(moment=2, scale=1.5)
    ),
}
