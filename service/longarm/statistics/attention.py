"""How much less the lower positions of a ranking are seen, and outcomes with that taken out.

An *event* is an outcome other than that of being passed over. A position may make events rarer, and
it may make them smaller. Both are measured between neighbouring positions, on the same arm at about
the same time, since lower positions also hold worse arms (Mantel and Haenszel, 1959).

To undo the first, every event is kept but only some of the other outcomes are. What is left looks
like fewer outcomes from the best position: a click stays a click, and a position that is seldom
seen adds little noise, where dividing by its attention would add a lot.
"""

import math
from itertools import accumulate, pairwise
from operator import mul

from msgspec import Struct, field

_SHORTEST_BLOCK, _LONGEST_BLOCK = 64, 1_024
_MEMORY = 2_000
"""In events."""
_PRIOR_EVENTS, _ENOUGH_EVENTS = 1.0, 10.0
_CLIP = 5.0
"""Times the root mean square of the events."""
_SURE = 3.5
"""Standard errors. Sizes are noisy and usually alike, so they are taken to differ only by this."""
_LEAST_RATE, _LEAST_SIZE = 0.01, 0.1


class _Cell(Struct, array_like=True):
    count: int = 0
    events: int = 0
    total: float = 0.0


class _Contrast(Struct, array_like=True):
    """Weighted sums of the means of two neighbouring positions."""

    weight: float = 0.0
    upper: float = 0.0
    lower: float = 0.0

    def add(self, upper: float, upper_count: int, lower: float, lower_count: int) -> None:
        if upper_count and lower_count:
            weight = upper_count * lower_count / (upper_count + lower_count)
            self.weight += weight
            self.upper += weight * (upper / upper_count)
            self.lower += weight * (lower / lower_count)

    def fade(self, events: float) -> None:
        kept = _MEMORY / max(events, _MEMORY)
        self.weight *= kept
        self.upper *= kept
        self.lower *= kept


class _Mean(Struct, array_like=True):
    count: int = 0
    value: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.value += (value - self.value) / min(self.count, _MEMORY)


class Attention(Struct):
    count: int = 0
    due: int = _SHORTEST_BLOCK
    block: dict[str, dict[int, _Cell]] = {}
    """By arm and position."""
    contrasts: list[tuple[_Contrast, _Contrast]] = []
    """Of the rates and of the sizes, between each position and the next."""
    rates: list[float] = field(default_factory=lambda: [1.0])
    sizes: list[float] = field(default_factory=lambda: [1.0])
    """Both are by position, as shares of the largest."""
    best_rate: _Mean = field(default_factory=_Mean)
    mean: _Mean = field(default_factory=_Mean)
    square: _Mean = field(default_factory=_Mean)

    def observe(self, arm: str, position: int, value: float) -> None:
        """`value` is the outcome less that of being passed over."""
        cell = self.block.setdefault(arm, {}).setdefault(position, _Cell())
        cell.count += 1
        if value:
            most = _CLIP * math.sqrt(self.square.value) or math.inf
            value = max(-most, min(value, most))
            cell.events, cell.total = cell.events + 1, cell.total + value
            self.mean.add(value)
            self.square.add(value * value)
        if _at(self.rates, position) == 1:
            self.best_rate.add(bool(value))
        self.count += 1
        if self.count == self.due:
            self._close_block()

    def corrected(self, position: int, value: float, lot: float) -> float | None:
        """The value as from the best position, or None to leave it out. `lot` is uniform."""
        if value:
            return value / _at(self.sizes, position)
        rate, best = _at(self.rates, position), self.best_rate.value
        return value if lot * (1 - rate * best) <= rate * (1 - best) else None

    def of(self, position: int) -> float | None:
        """What an arm gets there, as a share of what it gets at the top. None if unmeasured."""
        above = self.contrasts[:position]
        if len(above) < position or any(r.upper + r.lower < _ENOUGH_EVENTS for r, _ in above):
            return None
        return self.rates[position] * self.sizes[position] / (self.rates[0] * self.sizes[0])

    def _close_block(self) -> None:
        for cells in self.block.values():
            for (above, upper), (below, lower) in pairwise(sorted(cells.items())):
                if below == above + 1:
                    while len(self.contrasts) < below:
                        self.contrasts.append((_Contrast(), _Contrast()))
                    rates, sizes = self.contrasts[above]
                    rates.add(upper.events, upper.count, lower.events, lower.count)
                    sizes.add(upper.total, upper.events, lower.total, lower.events)
        for rates, sizes in self.contrasts:
            rates.fade(rates.upper + rates.lower)
            sizes.fade(sizes.weight)
        steps = [(r.lower + _PRIOR_EVENTS) / (r.upper + _PRIOR_EVENTS) for r, _ in self.contrasts]
        self.rates = _shares(steps, _LEAST_RATE)
        self.sizes = _shares([self._size_step(sizes) for _, sizes in self.contrasts], _LEAST_SIZE)
        self.block = {}
        self.due += min(max(self.count // 2, _SHORTEST_BLOCK), _LONGEST_BLOCK)

    def _size_step(self, sizes: _Contrast) -> float:
        variance = max(self.square.value - self.mean.value**2, 0)
        margin = _SURE * math.sqrt(variance * sizes.weight)
        if min(abs(sizes.upper), abs(sizes.upper - sizes.lower)) <= margin:
            return 1.0
        return min(max(sizes.lower / sizes.upper, _LEAST_SIZE), 1 / _LEAST_SIZE)


def _shares(steps: list[float], least: float) -> list[float]:
    levels = list(accumulate(steps, mul, initial=1.0))
    return [max(level / max(levels), least) for level in levels]


def _at(by_position: list[float], position: int) -> float:
    return by_position[min(position, len(by_position) - 1)]
