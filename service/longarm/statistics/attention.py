"""Measures the position bias of rankings, and removes it from outcomes.

An *event* is any outcome other than the one that an ignored arm gets. A lower position may make
events rarer, and it may make them smaller. Both effects are measured between neighbouring
positions. Lower positions also hold worse arms, so each pair of neighbours is weighted by the
probability that they would have been drawn in the opposite order. Both positions then see the same
arms in the same contexts, whatever the learner bases its choices on (overlap weights: Li, Morgan
and Zaslavsky, 2018).

To correct for rarer events, every event is kept but only some of the other outcomes are. What
remains looks like a smaller sample from the best position. A click stays a click, and a rarely seen
position adds little noise, whereas dividing by its attention would add a lot.
"""

import math
from itertools import accumulate
from operator import mul

from msgspec import Struct, field

_MEMORY = 2_000
"""Estimates reflect about this many of the latest events."""
_PRIOR_EVENTS, _ENOUGH_EVENTS = 1.0, 8.0
_CLIP = 5.0
"""An event is clipped at this many times the root mean square of the events."""
_SIZE_DIFFERENCE_Z = 3.5
"""Event sizes are noisy, and usually equal at all positions. They are treated as equal unless they
differ by this many standard errors."""
_MIN_RATE, _MIN_SIZE = 0.01, 0.1


class _Side(Struct, array_like=True):
    """Weighted sums at one of two neighbouring positions."""

    weight: float = 0.0
    events: float = 0.0
    total: float = 0.0
    squared_weights: float = 0.0
    """The sum of the squared weights of the events."""

    def add(self, weight: float, value: float) -> None:
        self.weight += weight
        if value:
            self.events += weight
            self.total += weight * value
            self.squared_weights += weight**2

    def fade(self, kept: float) -> None:
        self.weight *= kept
        self.events *= kept
        self.total *= kept
        self.squared_weights *= kept**2


class _Mean(Struct, array_like=True):
    count: int = 0
    value: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.value += (value - self.value) / min(self.count, _MEMORY)


class Attention(Struct):
    count: int = 0
    pairs: list[tuple[_Side, _Side]] = []
    """The sums for each position and the one below it."""
    rates: list[float] = field(default_factory=lambda: [1.0])
    sizes: list[float] = field(default_factory=lambda: [1.0])
    """The event rate and the event size at each measured position, as shares of the largest."""
    best_rate: _Mean = field(default_factory=_Mean)
    mean: _Mean = field(default_factory=_Mean)
    square: _Mean = field(default_factory=_Mean)

    def observe(self, position: int, swaps: tuple[float, float], value: float) -> None:
        """Record one outcome.

        `value` is the outcome minus that of an ignored arm. `swaps` holds the probabilities that
        the arm would have changed places with the arm above it, and with the arm below it.
        """
        self.count += 1
        if value:
            most = _CLIP * math.sqrt(self.square.value) or math.inf
            value = max(-most, min(value, most))
            self.mean.add(value)
            self.square.add(value * value)
        if position == self.rates.index(1):
            self.best_rate.add(bool(value))
        for pair, side, weight in ((position - 1, 1, swaps[0]), (position, 0, swaps[1])):
            if weight:
                self.pairs += [(_Side(), _Side()) for _ in range(pair + 1 - len(self.pairs))]
                self.pairs[pair][side].add(weight, value)
        if value and any(swaps):
            self._revise()

    def of(self, position: int) -> float | None:
        """What an arm earns at this position relative to the first. None if not yet measured."""
        if position >= len(self.rates):
            return None
        return self.rates[position] * self.sizes[position] / (self.rates[0] * self.sizes[0])

    def corrected(self, position: int, value: float, draw: float) -> float | None:
        """The value as if it came from the best position, or None to leave the outcome out. `draw`
        is a uniform random number."""
        if value:
            return value / self.sizes[position]
        rate, best = self.rates[position], self.best_rate.value
        return value if draw * (1 - rate * best) <= rate * (1 - best) else None

    def _revise(self) -> None:
        rates, sizes = [], []
        for upper, lower in self.pairs:
            events = upper.events + lower.events
            if events < _ENOUGH_EVENTS or not (upper.weight and lower.weight):
                break
            below = lower.events * upper.weight / lower.weight
            rates.append((below + _PRIOR_EVENTS) / (upper.events + _PRIOR_EVENTS))
            sizes.append(self._size_step(upper, lower))
            for side in (upper, lower) if events > _MEMORY else ():
                side.fade(_MEMORY / events)
        self.rates, self.sizes = _shares(rates, _MIN_RATE), _shares(sizes, _MIN_SIZE)

    def _size_step(self, upper: _Side, lower: _Side) -> float:
        if min(upper.events, lower.events) < _ENOUGH_EVENTS:
            return 1.0
        above, below = upper.total / upper.events, lower.total / lower.events
        inverse_count = sum(side.squared_weights / side.events**2 for side in (upper, lower))
        margin = _SIZE_DIFFERENCE_Z * math.sqrt(
            max(self.square.value - self.mean.value**2, 0) * inverse_count
        )
        if min(abs(above), abs(above - below)) <= margin:
            return 1.0
        return min(max(below / above, _MIN_SIZE), 1 / _MIN_SIZE)


def _shares(steps: list[float], least: float) -> list[float]:
    levels = list(accumulate(steps, mul, initial=1.0))
    highest = max(levels)
    return [max(level / highest, least) for level in levels]
