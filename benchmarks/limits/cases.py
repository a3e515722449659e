"""Traffic with a reward and some costs for every arm, of which a run sees only the played one's."""

import csv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Traffic:
    """Arrays are `[round, arm]`. The first arm is the cheapest."""

    rewards: Array
    expected: Array
    """The expected rewards. A run is scored by these, which takes the noise out of its score."""
    costs: Mapping[str, Array]
    mean_costs: Mapping[str, Array]
    limits: Mapping[str, float]
    contexts: Sequence[dict[str, Any]] = field(default_factory=list)
    delay: int = 0
    """The mean number of decisions that are made while a report is on its way."""

    def best_fixed_mix(self) -> float:
        """Returns the mean reward of the best fixed mix of arms that keeps the limits."""
        means = self.expected.mean(axis=0)
        costs = [self.mean_costs[name] / limit for name, limit in self.limits.items()]
        mix = linprog(-means, costs, np.ones(len(costs)), [np.ones(len(means))], [1]).x
        assert mix is not None
        return float(means @ mix)

    def gain(self, reward: float) -> float:
        """Returns the gain over the cheapest arm, as a share of the best fixed mix's gain."""
        cheapest = self.expected[:, 0].mean()
        return float((reward - cheapest) / (self.best_fixed_mix() - cheapest))


Case = Callable[[np.random.Generator, int], Traffic]


def made_up(
    rng: np.random.Generator, rounds: int, limits: int = 1, tail: str = "light", delay: int = 0
) -> Traffic:
    """Four arms whose success rates and prices rise together, drawn anew for each seed."""
    rates = np.tile(np.linspace(0.4, 0.9, 4) + rng.uniform(-0.05, 0.05, 4), (rounds, 1))
    means = {"cost": 10 ** rng.uniform(-4, 3) * np.cumprod(rng.uniform(1.8, 3.2, 4))}
    if limits == 2:
        means["seconds"] = np.array([0.5, *rng.permutation([1.0, 2.0, 4.0])])
    noises: dict[str, Callable[[], Array]] = {
        "light": lambda: rng.gamma(10, 0.1, rates.shape),
        "log-normal": lambda: rng.lognormal(-1.125, 1.5, rates.shape),
        "pareto": lambda: (1 + rng.pareto(1.8, rates.shape)) * 0.8 / 1.8,
    }
    return Traffic(
        (rng.random(rates.shape) < rates).astype(float),
        rates,
        {name: mean * noises[tail]() for name, mean in means.items()},
        means,
        {name: float(rng.uniform(0.6, 0.9) * mean.mean()) for name, mean in means.items()},
        delay=delay,
    )


def router_bench(table: Path, context: str | None, limit: float = 0.001) -> Case:
    """RouterBench's questions, drawn with replacement. `context` is a column of the table."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    models = [name.removeprefix("y_") for name in rows[0] if name.startswith("y_")]
    right, costs = (
        np.array([[float(row[f"{kind}_{model}"]) for model in models] for row in rows])
        for kind in ("y", "cost")
    )
    order = costs.mean(axis=0).argsort()
    right, costs = right[:, order], costs[:, order] / 1e6

    def case(rng: np.random.Generator, rounds: int) -> Traffic:
        own = rng.integers(len(rows), size=rounds)
        contexts = [{context: rows[at][context]} for at in own] if context else []
        means = {"cost": costs[own].mean(axis=0)}
        return Traffic(
            right[own], right[own], {"cost": costs[own]}, means, {"cost": limit}, contexts
        )

    return case


MADE_UP: dict[str, Case] = {
    "one limit": made_up,
    "two limits": partial(made_up, limits=2),
    "log-normal costs": partial(made_up, tail="log-normal"),
    "Pareto costs": partial(made_up, tail="pareto"),
    "reports 500 decisions late": partial(made_up, delay=500),
}
