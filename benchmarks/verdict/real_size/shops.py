"""The worlds of real size. In each, a visitor buys or not, and a purchase may have an amount."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import NormalDist

import numpy as np

from longarm.common.arrays import Floats
from longarm_table_reader import File

DAYS = 14
"""A fixed A/B test takes this many days. A run lasts four times as long."""

Amounts = Callable[[int, int, np.random.Generator], Floats]
"""Draws purchase amounts, given the arm and how many are needed."""

_Z = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)


@dataclass(frozen=True)
class Shop:
    rates: Sequence[float]
    amounts: Amounts | None = None
    moments: Sequence[tuple[float, float]] | None = None
    """Each arm's mean amount and mean squared amount."""
    daily: float = 0.0
    weekly: float = 0.0
    """`daily` and `weekly` are the amplitudes of swings in all the rates, as shares of the
    rates."""
    size: int | None = None
    """Overrides `fixed_size`, for a shop whose size does not follow from a gap."""
    swaps_on: int | None = None
    """The day from which the arms have each other's rates."""

    @property
    def means(self) -> Floats:
        found: Floats = np.array(self.rates) * self._moments[0]
        return found

    @property
    def fixed_size(self) -> int:
        """The decisions that an even split needs to tell the best two arms apart, at a level of 5%
        and a power of 80%."""
        if self.size:
            return self.size
        variances, two = (
            np.array(self.rates) * self._moments[1] - self.means**2,
            self.means.argsort()[-2:],
        )
        size: int = math.ceil(
            len(self.rates) * _Z**2 * variances[two].sum() / np.ptp(self.means[two]) ** 2
        )
        return size

    def rates_at(self, days: Floats) -> Floats:
        """`[time, arm]`"""
        swing = (1 + self.daily * np.sin(2 * np.pi * days)) * (
            1 + self.weekly * np.sin(2 * np.pi * days / 7)
        )
        swapped = self.swaps_on is not None and days[0] >= self.swaps_on
        return np.outer(swing, self.rates[::-1] if swapped else self.rates)

    @property
    def _moments(self) -> Floats:
        return np.array(self.moments or [(1, 1)] * len(self.rates), float).T


World = Callable[[int], Shop]
"""Gives the shop for a seed."""


def _always(shop: Shop) -> World:
    return lambda _: shop


def _revenue(rates: Sequence[float], sigma: float, size: int | None = None) -> World:
    def amounts(_: int, count: int, rng: np.random.Generator) -> Floats:
        return rng.lognormal(-(sigma**2) / 2, sigma, count)

    return _always(Shop(rates, amounts, [(1, math.exp(sigma**2))] * len(rates), size=size))


def with_a_winner(data: Path | None) -> dict[str, World]:
    lifts = (
        (0.3, 0.3),
        (0.3, 0.03),
        (0.1, 0.3),
        (0.1, 0.1),
        (0.03, 0.1),
        (0.03, 0.03),
        (0.01, 0.3),
        (0.01, 0.03),
    )
    found = {
        f"{rate:.0%}, lifted by {lift:.0%}": _always(Shop([rate, rate * (1 + lift)]))
        for rate, lift in lifts
    }
    found["3%, lifted by 10%, with swings"] = _always(Shop([0.03, 0.033], daily=0.3, weekly=0.2))
    found["3.0%, 3.1% and 3.3%"] = _always(Shop([0.03, 0.031, 0.033], daily=0.3))
    found["Revenue at 3%, lifted by 10%, σ = 1"] = _revenue([0.03, 0.033], 1)
    found["Revenue at 10%, lifted by 30%, σ = 1.2"] = _revenue([0.1, 0.13], 1.2)
    if data:
        found["Hillstrom's visits"] = _always(_hillstrom(data, "visit"))
        found["Hillstrom's spend"] = _always(_hillstrom(data, "spend"))
        tests = [
            one for one in upworthy(data) if 1.03 <= max(one.rates) / sorted(one.rates)[-2] <= 1.3
        ]
        found["Upworthy, lifts of 3% to 30%"] = lambda seed: Shop(
            tests[np.random.default_rng(seed).integers(len(tests))].rates
        )
    return found


WITHOUT_A_WINNER = {
    "Two equal arms at 10%": _always(Shop([0.1, 0.1], size=10_000)),
    "Two equal arms at 3%, with swings": _always(
        Shop([0.03, 0.03], daily=0.3, weekly=0.2, size=300_000)
    ),
    "Two equal arms of revenue, σ = 1": _revenue([0.03, 0.03], 1, 100_000),
    "Two equal arms and a worse one": _always(Shop([0.03, 0.03, 0.027], size=100_000)),
}


@cache
def upworthy(data: Path) -> list[Shop]:
    """Each test at its real size, with its observed click rates used as the true rates."""
    tests = defaultdict(list)
    for row in File(data / "upworthy.csv").rows(["test", "impressions", "clicks"]):
        tests[row.text("test")].append((row.number("clicks"), row.number("impressions")))
    return [
        Shop(
            [clicks / views for clicks, views in arms], size=round(sum(views for _, views in arms))
        )
        for arms in tests.values()
        if len(arms) > 1 and all(clicks for clicks, _ in arms)
    ]


def _hillstrom(data: Path, column: str) -> Shop:
    by_arm = defaultdict(list)
    for row in File(data / "hillstrom.csv").rows(["arm", column]):
        by_arm[row.text("arm")].append(row.number(column))
    outcomes = [np.array(own) for own in by_arm.values()]
    rates, amounts = (
        [float((own > 0).mean()) for own in outcomes],
        [own[own > 0] for own in outcomes],
    )
    if all((own == 1).all() for own in amounts):
        return Shop(rates)
    moments = [(float(own.mean()), float((own**2).mean())) for own in amounts]
    return Shop(rates, lambda arm, count, rng: rng.choice(amounts[arm], count), moments)
