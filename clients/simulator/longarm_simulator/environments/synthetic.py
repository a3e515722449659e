"""Turns a formula for fixed arms into a scenario of any length."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longarm_simulator.environments.base import Arm, Environment, Hints, Objective, Round, Scenario

Array = NDArray[np.float64]

Means = Callable[[Array, int], Array]
"""Takes a column of round numbers and the run's length, and returns a row of means for each round.

The first column is the run's best fixed arm. Each run rotates the columns at random.
"""

NoiseModel = Callable[[Array, np.random.Generator], Array]
"""Takes those means, and returns an outcome for each round and arm."""

_CHUNK = 1_024


def gaps(arms: int = 8) -> Array:
    """How far each arm is from the best: 0, then even steps from above 0.4 up to 1."""
    return np.append(0.0, np.linspace(0.4, 1.0, arms)[1:])


def steady(means: Array) -> Means:
    return lambda times, _rounds: np.tile(means, (len(times), 1))


def student_noise(degrees: float) -> NoiseModel:
    return lambda means, rng: means + rng.standard_t(degrees, means.shape)


def gaussian_noise(means: Array, rng: np.random.Generator) -> Array:
    return means + rng.standard_normal(means.shape)


def happens(probability: float | Array, means: Array, rng: np.random.Generator) -> Array:
    """For each round and arm, 1 with the given probability and otherwise 0."""
    return (rng.random(means.shape) < probability).astype(float)


def synthetic(
    name: str, summary: str, objective: Objective, means: Means, noise: NoiseModel, hints: Hints
) -> Scenario:
    return Scenario(name, summary, _Formula(objective, means, noise, hints).build)


@dataclass(frozen=True, slots=True)
class _Formula:
    objective: Objective
    means: Means
    noise: NoiseModel
    hints: Hints

    def build(self, rounds: int, rng: np.random.Generator) -> Environment:
        count = self.means(np.zeros((1, 1)), rounds).shape[1]
        arms = tuple(Arm(f"arm-{number}") for number in range(1, count + 1))
        best = int(rng.integers(count))
        return Environment(self.objective, arms, self.hints, self._rounds(arms, best, rounds, rng))

    def _rounds(
        self, arms: tuple[Arm, ...], best: int, rounds: int, rng: np.random.Generator
    ) -> Iterator[Round]:
        for start in range(0, rounds, _CHUNK):
            times = np.arange(start, min(start + _CHUNK, rounds), dtype=float)[:, np.newaxis]
            means = self.means(times, rounds)
            outcome_rows = np.roll(self.noise(means, rng), best, axis=1).tolist()
            mean_rows = np.roll(means, best, axis=1).tolist()
            for outcome_row, mean_row in zip(outcome_rows, mean_rows, strict=True):
                yield Round(arms, outcome_row, mean_row, mean_row[best])
