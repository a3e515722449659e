"""The simulated experiments. Rounds are drawn as arrays, since a run may have millions."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longarm_table_reader import File

Array = NDArray[np.float64]
Rng = np.random.Generator
Features = dict[str, Any]

DAY = 20_000
"""The shop's visitors in one day."""
_PAGE = {"headline": 3, "image": 4, "button": 3}
_PRICES = np.arange(10, 50, 5)
_CELL = ("mens", "womens", "newbie")
"""A simulated customer visits at the real rate of the customers who share these three columns."""


class Rounds(NamedTuple):
    """A row for each round, and a column for each arm."""

    means: Array
    outcomes: Array
    contexts: Sequence[Features] | None = None


@dataclass(frozen=True)
class World:
    settings: Mapping[str, Any]
    rounds: int
    draw: Callable[[NDArray[np.int64], Rng], Rounds]
    """Draws the rounds that have the given numbers."""
    batch: int = 100
    delay: int = 0
    """Rounds until an outcome is reported."""
    yardstick: Literal["beta", "gaussian", "linear"] = "beta"
    """The kind of Thompson sampling. The Beta kind sees only whether an outcome is above 0."""
    prices: Sequence[float] = field(default=())
    """The arms' prices, where they are known. The Beta kind multiplies its draws by them."""


def _named(count: int) -> dict[str, Any]:
    return {"arms": [f"arm-{at}" for at in range(count)]}


def _purchases(
    rates: Array, amounts: Any, spread: float, swing: float, times: NDArray[np.int64], rng: Rng
) -> Rounds:
    """Log-normal amounts with these means, at rates that swing with the hour."""
    rates = rates * (1 + swing * np.sin(2 * np.pi * times / DAY))[:, None]
    sizes = rng.lognormal(-(spread**2) / 2, spread, (len(times), 1)) if spread else 1.0
    return Rounds(rates * amounts, (rng.random(rates.shape) < rates) * sizes * amounts)


def _clicks(rates: Array, rounds: int) -> World:
    return World(_named(len(rates)), rounds, partial(_purchases, rates, 1.0, 0.0, 0.0))


def shop(rng: Rng, days: int = 14, delay: int = 0, spread: float = 0.0) -> World:
    rates = rng.permutation([0.03, 0.031, 0.033])
    draw = partial(_purchases, rates, 50.0 if spread else 1.0, spread, 0.3)
    return World(_named(3), days * DAY, draw, 1_000 if days > 14 else 500, delay)


def baskets(rng: Rng) -> World:
    """A discount brings more orders and less money, and a bundle larger orders."""
    order = rng.permutation(3)
    rates, amounts = np.array([0.03, 0.036, 0.029])[order], np.array([50.0, 38, 60])[order]
    draw = partial(_purchases, rates, amounts, 1.0, 0.3)
    return World(_named(3), 5 * DAY, draw, 500, yardstick="gaussian")


def page(rng: Rng, as_factors: bool = True, interaction: float = 0.0) -> World:
    """Each level moves the log odds of a 3% rate, with a deviation of 0.2."""
    levels = {name: [f"{name}-{at}" for at in range(count)] for name, count in _PAGE.items()}
    effects = [rng.normal(0, 0.2, count) for count in _PAGE.values()]
    odds = np.array([sum(chosen) for chosen in product(*effects)])
    odds += rng.normal(0, interaction, len(odds)) + math.log(0.03 / 0.97)
    arms = [
        {"name": f"arm-{at}", "features": dict(zip(levels, chosen, strict=True))}
        for at, chosen in enumerate(product(*levels.values()))
    ]
    settings = {"factors": levels} if as_factors else {"arms": arms}
    return replace(_clicks(1 / (1 + np.exp(-odds)), 40_000), settings=settings, yardstick="linear")


def prices(rng: Rng, as_range: bool = True) -> World:
    """Demand falls along a logistic curve, from about 10% at the lowest price."""
    middle, width = rng.uniform(20, 40), rng.uniform(4, 8)
    rates = 0.1 / (1 + np.exp((_PRICES - middle) / width))
    factors = {"factors": {"price": {"low": 10, "high": 45, "step": 5}}}
    draw = partial(_purchases, rates, 1.0 * _PRICES, 0.0, 0.0)
    return World(factors if as_range else _named(8), 20_000, draw, prices=_PRICES.tolist())


@cache
def _hillstrom(folder: Path) -> tuple[list[Features], NDArray[np.int64], Array, Array]:
    """Each customer's context, e-mail, visit and spend."""
    numbers, words = ("recency", "history", *_CELL), ("zip_code", "channel")
    rows = list(File(folder / "hillstrom.csv").rows([*numbers, *words, "arm", "visit", "spend"]))
    contexts = [
        {key: row.number(key) for key in numbers} | {key: row.text(key) for key in words}
        for row in rows
    ]
    arms = np.unique([row.text("arm") for row in rows], return_inverse=True)[1]
    visits, spend = np.array([(row.number("visit"), row.number("spend")) for row in rows]).T
    return contexts, arms, visits, spend


def visits(folder: Path, rng: Rng, rounds: int = 64_000) -> World:
    _, arms, visited, _ = _hillstrom(folder)
    return _clicks(rng.permutation(np.bincount(arms, visited) / np.bincount(arms)), rounds)


def private_visits(folder: Path, rng: Rng) -> World:
    privacy = {"epsilon": 2, "low": 0, "high": 1, "mechanism": "one-bit"}
    plain, truthful = visits(folder, rng, 30_000), 1 / (1 + math.exp(-2))

    def draw(times: NDArray[np.int64], rng: Rng) -> Rounds:
        means, bits, _ = plain.draw(times, rng)
        return Rounds(means, np.where(rng.random(bits.shape) < truthful, bits, 1 - bits))

    return replace(plain, settings={**plain.settings, "privacy": privacy}, draw=draw)


def visits_in_context(folder: Path, rng: Rng, by_cell: bool = True) -> World:
    """Without `by_cell`, the context has no effect on the outcomes."""
    contexts, arms, visited, _ = _hillstrom(folder)
    cells = by_cell * np.array([[one[key] for key in _CELL] for one in contexts], int) @ [1, 2, 4]
    counts, totals = (np.bincount(3 * cells + arms, one, 24) for one in (None, visited))
    rates = (totals / np.maximum(counts, 1)).reshape(8, 3)[:, rng.permutation(3)]

    def draw(times: NDArray[np.int64], rng: Rng) -> Rounds:
        people = rng.integers(len(contexts), size=len(times))
        means = rates[cells[people]]
        return Rounds(
            means, 1.0 * (rng.random(means.shape) < means), [contexts[at] for at in people]
        )

    return World(_named(3), 30_000, draw)


def spend(folder: Path, rng: Rng) -> World:
    _, arms, _, spent = _hillstrom(folder)
    by_arm = [spent[arms == arm] for arm in rng.permutation(3)]
    means = np.array([one.mean() for one in by_arm])

    def draw(times: NDArray[np.int64], rng: Rng) -> Rounds:
        outcomes = np.column_stack([rng.choice(one, len(times)) for one in by_arm])
        return Rounds(np.broadcast_to(means, outcomes.shape), outcomes)

    return World(_named(3), 64_000, draw, yardstick="gaussian")


@cache
def _upworthy(folder: Path) -> list[Array]:
    """For each test whose arms differ, their views and their clicks."""
    tests = defaultdict(list)
    for row in File(folder / "upworthy.csv").rows(["test", "impressions", "clicks"]):
        tests[row.text("test")].append((row.number("impressions"), row.number("clicks")))
    arrays = (np.array(arms).T for arms in tests.values())
    return [one for one in arrays if one[0].all() and np.ptp(one[1] / one[0])]


def headlines(folder: Path, rng: Rng, in_batches: bool = False) -> World:
    tests = _upworthy(folder)
    views, clicks = tests[rng.integers(len(tests))]
    world = _clicks(clicks / views, int(views.sum()))
    return replace(world, rounds=60_000, batch=5_000) if in_batches else world


def worlds(folder: Path | None) -> dict[str, Callable[[Rng], World]]:
    """`folder` has the public data. Without one, its worlds are left out."""
    public: dict[str, Callable[..., World]] = {
        "visits": visits,
        "visits-in-context": visits_in_context,
        "visits-useless-context": partial(visits_in_context, by_cell=False),
        "visits-private": private_visits,
        "spend": spend,
        "headlines": headlines,
        "headlines-in-batches": partial(headlines, in_batches=True),
    }
    return {name: partial(build, folder) for name, build in public.items() if folder} | {
        "shop": shop,
        "shop-late": partial(shop, delay=DAY),
        "shop-revenue": partial(shop, delay=DAY, spread=1.0),
        "shop-2-million": partial(shop, days=100),
        "baskets": baskets,
        "page": page,
        "page-as-features": partial(page, as_factors=False),
        "page-interacting": partial(page, interaction=0.2),
        "prices": prices,
        "prices-unrelated": partial(prices, as_range=False),
    }
