"""Classes of outcomes by size, for a histogram that needs no scale."""

import math
from collections.abc import Sequence

import numpy as np

_SMALLEST_EXPONENT = -50


def size_classes(outcomes: Sequence[float]) -> list[int]:
    """Each outcome's class. It has the outcome's sign, and grows by 1 when the outcome doubles."""
    values = np.array(outcomes, float)
    sizes = np.maximum(np.frexp(values)[1] - _SMALLEST_EXPONENT, 1) * np.sign(values)
    found: list[int] = sizes.astype(int).tolist()
    return found


def size_range(size: int) -> tuple[float, float]:
    """The lowest and highest outcomes of a size class."""
    far = math.ldexp(math.copysign(1, size), abs(size) + _SMALLEST_EXPONENT) if size else 0.0
    near = far / 2 if abs(size) > 1 else 0.0
    return min(near, far), max(near, far)
