"""Arms with feature vectors: the mean reward is the vector times some hidden coefficients."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from longarm_simulator.environments.base import Arm, Environment, Hints, Round, Scenario
from longarm_simulator.environments.synthetic import Array


@dataclass(frozen=True, slots=True)
class Tail:
    """A distribution of noise with mean 0, and the hints that describe it."""

    draw: Callable[[np.random.Generator, int], Array]
    hints: Hints


def student(degrees: float, moment: float, size: float = 1.0) -> Tail:
    absolute_moment = (
        math.pow(degrees, moment / 2)
        * math.gamma((moment + 1) / 2)
        * math.gamma((degrees - moment) / 2)
        / (math.sqrt(math.pi) * math.gamma(degrees / 2))
    )
    hints = Hints(moment, scale=size * math.pow(absolute_moment, 1 / moment))
    return Tail(lambda rng, count: size * rng.standard_t(degrees, count), hints)


GAUSSIAN = Tail(lambda rng, count: rng.standard_normal(count), Hints(moment=2, scale=1))
PARETO = Tail(lambda rng, count: rng.pareto(1.5, count) - 2, Hints(moment=1.4, scale=6.4))


@dataclass(frozen=True, slots=True)
class LinearWorld:
    """A linear bandit, in which the arms' features and the coefficients are unit vectors."""

    tail: Tail
    dimension: int = 2
    arms: int = 50
    offers: Literal["all", "some", "new"] = "all"
    """Each round offers the fixed arms, 60 to 100% of them, or arms with new features."""
    varying_scale: bool = False
    """Each round's noise is multiplied by 10^U(0, 2), and its scale is revealed afterwards."""
    coefficients: Sequence[float] | None = None
    """By default they are drawn for each run."""

    def build(self, rounds: int, rng: np.random.Generator) -> Environment:
        coefficients = np.array(self.coefficients or self._unit_vectors(1, rng)[0])
        arms, means = self._arms(coefficients, rng)
        stream = self._rounds(arms, means, coefficients, rounds, rng)
        return Environment("reward", () if self.offers == "new" else arms, self._hints(), stream)

    def _hints(self) -> Hints:
        moment, scale = self.tail.hints.moment, self.tail.hints.scale
        if self.varying_scale:
            scale *= math.pow((100**moment - 1) / (moment * math.log(100)), 1 / moment)
        return Hints(moment, scale)

    def _rounds(
        self,
        fixed_arms: Sequence[Arm],
        fixed_means: Array,
        coefficients: Array,
        rounds: int,
        rng: np.random.Generator,
    ) -> Iterator[Round]:
        arms, means = fixed_arms, fixed_means
        for _ in range(rounds):
            if self.offers == "new":
                arms, means = self._arms(coefficients, rng)
            elif self.offers == "some":
                count = rng.integers(math.ceil(0.6 * self.arms), self.arms, endpoint=True)
                offered = rng.permutation(self.arms)[:count]
                arms, means = [fixed_arms[i] for i in offered.tolist()], fixed_means[offered]
            factor = 10 ** rng.uniform(0, 2) if self.varying_scale else 1.0
            outcomes = means + factor * self.tail.draw(rng, len(arms))
            scale = factor * self.tail.hints.scale if self.varying_scale else None
            clean = means.tolist()
            yield Round(arms, outcomes.tolist(), clean, max(clean), scale=scale)

    def _arms(self, coefficients: Array, rng: np.random.Generator) -> tuple[Sequence[Arm], Array]:
        vectors = self._unit_vectors(self.arms, rng)
        arms = tuple(Arm(f"arm-{number}", row) for number, row in enumerate(vectors.tolist(), 1))
        return arms, vectors @ coefficients

    def _unit_vectors(self, count: int, rng: np.random.Generator) -> Array:
        vectors = rng.uniform(-1, 1, (count, self.dimension))
        unit: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit


SCENARIOS = (
    Scenario(
        "linear",
        "Fifty fixed arms with two features each, under Gaussian noise",
        LinearWorld(GAUSSIAN).build,
    ),
    Scenario(
        "linear-pareto",
        "Fifty arms with two features, some missing each round, under Pareto noise",
        LinearWorld(PARETO, offers="some").build,
    ),
    Scenario(
        "linear-student",
        "Twenty new arms with ten features each round, under Student-t(1.3) noise",
        LinearWorld(student(1.3, moment=1.2), dimension=10, arms=20, offers="new").build,
    ),
    Scenario(
        "linear-scales",
        "Fifty fixed arms whose noise varies a hundredfold, and is reported with each outcome",
        LinearWorld(GAUSSIAN, varying_scale=True).build,
    ),
)
