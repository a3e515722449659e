"""The table from which devices draw their arms."""

from typing import Self

import numpy as np
from msgspec import Struct

from longarm.common.arrays import Floats

_STEPS = 250
"""Probabilities are rounded to so many steps, so that each takes one byte."""


class ArmTable(Struct, array_like=True, frozen=True):
    arms: tuple[str, ...]
    weight_bytes: bytes
    centre_steps: int

    @classmethod
    def of(cls, arms: tuple[str, ...], probabilities: Floats, centre: float) -> Self:
        """An arm that has any probability keeps some."""
        weights = np.maximum(np.rint(probabilities * _STEPS), probabilities > 0).astype(np.uint8)
        return cls(arms, weights.tobytes(), min(max(round(centre * _STEPS), 1), _STEPS - 1))

    @property
    def weights(self) -> list[list[int]]:
        """`[cell][arm]`. An arm's probability is its share of its cell's total."""
        starts = range(0, len(self.weight_bytes), len(self.arms))
        return [list(self.weight_bytes[start : start + len(self.arms)]) for start in starts]

    @property
    def probabilities(self) -> Floats:
        weights = np.array(self.weights, float)
        found: Floats = weights / weights.sum(axis=1, keepdims=True)
        return found

    @property
    def centre(self) -> float:
        """What its reports' outcomes are taken from, on a range of 1. It is fixed before they are
        made, so that it biases nothing."""
        return self.centre_steps / _STEPS
