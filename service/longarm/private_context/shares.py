"""How the people are spread over the cells, and whether every arm's reports come in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from longarm.common.arrays import Floats
from longarm.private_context.cells import Cells
from longarm.private_context.sums import SEEN, SEEN_SQUARES, SEEN_WEIGHT, CellSums
from longarm.verdict.estimates import divide
from longarm.verdict.missing import Shortfall

_SHORTFALL_ERRORS = 4.5
"""An arm's reports are taken to be missing once they fall short by so many standard errors."""
_SMALLEST_SHARE = 1e-12


@dataclass(frozen=True)
class Shares:
    """Each array has a place for each group."""

    shown: Floats
    """Those of the cells add up to 1."""
    divisors: Floats
    """What a group's sums are divided by. It is never below its own error, or an empty cell's
    figures would be noise over noise."""
    errors: Floats

    @classmethod
    def of(cls, sums: CellSums, cells: Cells) -> Self:
        seen, weight, squares = sums.by_cell[:, [SEEN, SEEN_WEIGHT, SEEN_SQUARES]].sum(axis=(0, 3))
        unbiased = divide(seen, weight)
        errors = np.sqrt(cells.members @ divide(squares, weight**2))
        least = np.maximum(errors, 1 / max(sums.count, 1))
        divisors = np.minimum(np.maximum(cells.members @ unbiased, least), 1)
        divisors[cells.everybody], errors[cells.everybody] = 1, 0
        # While the noise is as large as a share itself, the best guess stays near an even share.
        even = 1 / len(cells)
        trust = even**2 / (even**2 + errors[: len(cells)] ** 2) * (weight > 0)
        positive = np.maximum(even + trust * (unbiased - even), _SMALLEST_SHARE)
        return cls(cells.members @ positive / positive.sum(), divisors, errors)


def shortfalls(sums: CellSums) -> dict[str, Shortfall]:
    """The arms that fewer reports have than their probabilities call for.

    The server never learns of a decision that is not reported, so this is the only sign of one.
    Each period goes by its own shares of the cells, since those may drift.
    """
    seen, weight, squares = sums.by_cell[:, [SEEN, SEEN_WEIGHT, SEEN_SQUARES]].swapaxes(0, 1)
    parts = divide(weight, weight.sum(axis=2, keepdims=True))
    due = parts * seen.sum(axis=2, keepdims=True)
    # What an arm is due comes partly from its own count, and partly from the others'.
    variance = (1 - parts) ** 2 * squares + parts**2 * (squares.sum(2, keepdims=True) - squares)
    seen, due, variance = (one.sum(axis=(0, 1)) for one in (seen, due, variance))
    is_short = due - seen > _SHORTFALL_ERRORS * np.sqrt(variance) + 1
    return {
        sums.arms[at]: Shortfall(1 - float(np.clip(divide(seen[at], due[at]), 0, 1)), 0.0)
        for at in np.flatnonzero(is_short).tolist()
    }
