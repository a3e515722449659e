"""Revenue per visit: mostly nothing, and otherwise log-normal."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from longarm.statistics.running_mean import RunningMean

_RETURNING = 0.3


@dataclass(frozen=True)
class Shop:
    conversion: float = 0.05
    sigma: float = 1.0
    """The standard deviation of an order's logarithm. Orders average 1."""

    def __str__(self) -> str:
        return f"{self.conversion:.0%} buy, σ = {self.sigma:g}"

    def visits(self, count: int, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
        """Subjects and what they spend. Three visits in ten are by one who has been before.

        A subject keeps their chance of buying and half of their orders' spread, so their visits
        are far from independent.
        """
        is_new = rng.random(count) >= _RETURNING
        is_new[0] = True
        seen = np.cumsum(is_new)
        subjects = np.where(is_new, seen - 1, rng.integers(seen))
        chances = rng.beta(self.conversion, 1 - self.conversion, count)[subjects]
        normal = (rng.standard_normal(count)[subjects] + rng.standard_normal(count)) / np.sqrt(2)
        revenue = (rng.random(count) < chances) * self._order(normal)
        return zip(map(str, subjects.tolist()), revenue.tolist(), strict=True)

    def add_first_visits(
        self, totals: RunningMean, count: int, worth: float, rng: np.random.Generator
    ) -> None:
        """As `count` calls of `totals.add`, at the cost of the buyers alone."""
        orders = worth * self._order(rng.standard_normal(rng.binomial(count, self.conversion)))
        totals.count += count
        totals.weight = totals.weight2 = totals.count
        totals.weighted = totals.weighted2 = totals.weighted + float(orders.sum())
        totals.weighted2_squares += float(orders @ orders)

    def _order(self, normal: np.ndarray) -> np.ndarray:
        orders: np.ndarray = np.exp(self.sigma * normal - self.sigma**2 / 2)
        return orders
