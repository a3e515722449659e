"""A cheap guess at an outcome from its context, to take noise out of the lift.

It is a sum of one effect for each value of the context, fitted online. It need not be right: a
guess that was made before the outcome biases nothing, and a useless one gets no weight.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any
from zlib import crc32

from msgspec import Struct

_CELLS = 1_024
_MOST_VALUES = 32
_DOUBT = 8
"""A value's effect is drawn to 0 as if it had also been seen this often without one."""


class Predictor(Struct, array_like=True):
    count: int = 0
    mean: float = 0.0
    effects: dict[int, tuple[int, float]] = {}
    """By cell, how often it was seen, and its effect."""

    def effect(self, cells: Sequence[int]) -> float:
        return sum(self.effects[cell][1] for cell in cells if cell in self.effects)

    def learn(self, cells: Sequence[int], outcome: float) -> None:
        self.count += 1
        self.mean += (outcome - self.mean) / self.count
        known = [self.effects.get(cell, (0, 0.0)) for cell in cells]
        gains = [1 / (count + _DOUBT) for count, _ in known]
        step = (outcome - self.mean - self.effect(cells)) / max(1.0, 2 * sum(gains))
        for cell, (count, effect), gain in zip(cells, known, gains, strict=True):
            self.effects[cell] = count + 1, effect + gain * step


def cells_of(context: Mapping[str, Any] | None) -> list[int]:
    """At least one, since having no context may tell something too."""
    values = islice(_values("", context or {}), _MOST_VALUES)
    return [crc32(value.encode()) % _CELLS for value in values] or [0]


def _values(path: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _values(f"{path}.{key}", inner)
    elif type(value) in (int, float) and value:
        # Two classes to each doubling, so that numbers need no scale.
        yield f"{path}{'+' if value > 0 else '-'}{math.floor(2 * math.log2(abs(value)))}"
    elif not isinstance(value, list):
        yield f"{path}={str(value)[:64]}"
