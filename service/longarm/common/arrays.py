"""The kinds of numpy arrays that are passed around."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def padded(rows: Iterable[Sequence[float] | Floats]) -> Floats:
    """Returns a matrix of these rows, in which the shorter rows are padded with zeros."""
    rows = list(rows)
    lengths = set(map(len, rows))
    if len(lengths) == 1:
        return np.array(rows, float)
    matrix = np.zeros((len(rows), max(lengths, default=0)))
    for at, row in enumerate(rows):
        matrix[at, : len(row)] = row
    return matrix
