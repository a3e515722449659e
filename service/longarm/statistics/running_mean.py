"""The few sums from which a weighted mean and its standard error can be read at any time."""

import math

from msgspec import Struct


class RunningMean(Struct, array_like=True):
    count: int = 0
    origin: float = 0.0
    """The first value. Sums are taken from here, so a large offset does not swamp the spread."""
    weight: float = 0.0
    weighted: float = 0.0
    weight2: float = 0.0
    weighted2: float = 0.0
    weighted2_squares: float = 0.0

    def add(self, value: float, weight: float = 1.0) -> None:
        if not self.count:
            self.origin = value
        term = weight * (value - self.origin)
        self.count += 1
        self.weight += weight
        self.weighted += term
        self.weight2 += weight * weight
        self.weighted2 += weight * term
        self.weighted2_squares += term * term

    @property
    def mean(self) -> float:
        return self.origin + self.weighted / self.weight

    @property
    def effective_count(self) -> float:
        """How many equally weighted values would tell as much (Kish)."""
        return self.weight**2 / self.weight2 if self.count else 0.0

    @property
    def standard_error(self) -> float:
        """√Σ w²(value − mean)² / Σ w."""
        shift = self.weighted / self.weight
        squares = self.weighted2_squares - 2 * shift * self.weighted2 + shift**2 * self.weight2
        return math.sqrt(max(squares, 0.0)) / self.weight
