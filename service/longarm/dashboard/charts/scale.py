"""A linear axis that ends on round numbers."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from longarm.dashboard.charts.chart import Tick
from longarm.dashboard.wording import briefs

_MOST_STEPS = 4
_SLACK = 1e-6
_NARROWEST = 4e-4
"""The smallest range, as a share of the largest value. A smaller one needs too many digits."""


@dataclass(frozen=True)
class Scale:
    """An axis from `first * step` to `last * step`."""

    step: float
    first: int
    last: int

    @classmethod
    def covering(cls, values: Collection[float]) -> Self:
        low, high = min(values), max(values)
        size = max(abs(low), abs(high))
        narrowest = size * (_NARROWEST if high > low else 1) if size > 1e-300 else 1
        rough = max(high - low, narrowest) / _MOST_STEPS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        first = math.floor(low / step)
        return cls(step, first, max(math.ceil(high / step), first + 1))

    def holds(self, *values: float) -> bool:
        return all(-_SLACK <= self.at(value) <= 100 + _SLACK for value in values)

    def at(self, value: float) -> float:
        return 100 * (value / self.step - self.first) / (self.last - self.first)

    def ticks(self) -> list[Tick]:
        values = [steps * self.step for steps in range(self.first, self.last + 1)]
        return list(map(Tick, map(self.at, values), briefs(values)))
