"""Experiments whose arms are the combinations of some factors' levels."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from longarm_simulator.environments.base import Arm, Environment, Hints, Round, Scenario
from longarm_simulator.environments.synthetic import Array

_PAGE = {
    "headline": ["plain", "urgent", "friendly"],
    "image": ["people", "product", "chart", "none"],
    "button": ["green", "blue", "outline"],
}
_PRICES = list(range(10, 50, 5))


def _environment(
    factors: Mapping[str, Sequence[str | int]],
    rates: Array,
    amounts: Array,
    rounds: int,
    rng: np.random.Generator,
) -> Environment:
    """The arms get the names and the order that the service gives them."""
    combinations = (dict(zip(factors, one, strict=True)) for one in product(*factors.values()))
    arms = tuple(
        Arm(",".join(f"{name}={level}" for name, level in levels.items()), levels)
        for levels in combinations
    )
    means = (rates * amounts).tolist()
    outcomes = (amounts * (rng.random(len(arms)) < rates) for _ in range(rounds))
    played = (Round(arms, row.tolist(), means, max(means)) for row in outcomes)
    hints = Hints(moment=2, scale=float(np.sqrt(rates * amounts**2).max()))
    return Environment("reward", arms, hints, played, factors)


def _page(rounds: int, rng: np.random.Generator) -> Environment:
    effects = [rng.normal(0, 0.2, len(levels)) for levels in _PAGE.values()]
    rates = 0.03 * np.exp([sum(chosen) for chosen in product(*effects)])
    return _environment(_PAGE, rates, np.ones(len(rates)), rounds, rng)


def _prices(rounds: int, rng: np.random.Generator) -> Environment:
    prices = np.array(_PRICES, float)
    rates = 0.1 / (1 + np.exp((prices - rng.uniform(20, 40)) / rng.uniform(4, 8)))
    return _environment({"price": _PRICES}, rates, prices, rounds, rng)


SCENARIOS = (
    Scenario("page", "Three headlines, four images and three buttons; 3% convert", _page),
    Scenario("prices", "Eight prices in a range, at which ever fewer visitors buy", _prices),
)
