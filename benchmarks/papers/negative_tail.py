"""FTPL needs no truncated non-negativity: an arm may be best through rare, very negative losses."""

import math
from itertools import product

import numpy as np

from benchmarks.papers.k_armed import FTPL_PRACTICAL, FTPL_THEORY, UNIFORM, k_armed_regret
from benchmarks.papers.lab import Lab
from benchmarks.papers.report import Report, Table, mean_and_error
from longarm_simulator.environments.base import Hints
from longarm_simulator.environments.synthetic import Array, happens

LEARNERS = (
    FTPL_THEORY,
    FTPL_PRACTICAL,
    "HTINF",
    "Log-barrier, η = 1/162",
    "Log-barrier, η = 1",
    UNIFORM,
)
WINDFALLS = (4, 20, 100)
MOMENT = 1.5


def measure(lab: Lab) -> Report:
    rounds = lab.rounds(20_000)
    runs = lab.run("Negative tail", _trial, product(LEARNERS, WINDFALLS, [rounds]), lab.seeds(6))
    rows = [
        [learner, *(mean_and_error(runs[learner, size, rounds]) for size in WINDFALLS)]
        for learner in LEARNERS
    ]
    header = ["Learner", *(f"Windfall of {size}" for size in WINDFALLS)]
    return Report([Table(f"Regret at T = {rounds:,}", header, rows)])


def _trial(learner: str, windfall: float, rounds: int, seed: int) -> float:
    """The best arm usually loses `gap` more than the other, and on average `gap` less."""
    probability = 0.9 * math.pow(windfall, -MOMENT)
    gap = probability * windfall / 2

    def noise(means: Array, rng: np.random.Generator) -> Array:
        losses: Array = (gap - windfall * happens(probability, means, rng)) * [1, 0]
        return losses

    hints = Hints(MOMENT, scale=1.0)
    return k_armed_regret(learner, "loss", [-gap, 0.0], noise, hints, rounds, seed).total
