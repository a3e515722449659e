"""Which decisions share a period.

A period has the requests of one UTC day whose numbers lie in one cell of a fixed grid. Cells grow
with the run, so there are few of them, and the latest is cut finer, so that a change shows soon.
Periods are only ever joined. So they depend neither on the order in which outcomes came, nor on
how fast, and a decision from a clock that was wrong only adds one small period.
"""

from typing import NamedTuple

import numpy as np

from longarm.common.instants import SECOND
from longarm.verdict.estimates import Ints

DAY = 86_400 * SECOND
SMALLEST_CELL = 32


class Grid(NamedTuple):
    cells: int
    """For each doubling of the run. It is a power of 2."""
    days: int
    """So many of the latest days with traffic are kept apart."""
    planned: int | None = None
    """A cell ends there."""

    def cell(self, numbers: Ints) -> tuple[Ints, Ints]:
        """The start and the end of each number's cell."""
        width = np.maximum(_highest_bit(numbers) // self.cells, SMALLEST_CELL)
        start = numbers - numbers % width
        if self.planned is None:
            return start, start + width
        is_past = numbers >= self.planned
        return (
            np.where(is_past, np.maximum(start, self.planned), start),
            np.where(is_past, start + width, np.minimum(start + width, self.planned)),
        )

    def periods(self, numbers: Ints, times: Ints, latest: int) -> tuple[Ints, Ints]:
        """An order that sorts these by period, and the places in it where each period starts."""
        # These cells halve on the way to the latest number, as the digits of a binary counter do.
        recent = np.maximum(_highest_bit(numbers ^ latest), SMALLEST_CELL)
        starts, days = np.maximum(self.cell(numbers)[0], numbers - numbers % recent), times // DAY
        if days.max() - days.min() >= self.days and len(known := np.unique(days)) > self.days:
            days = np.maximum(days, known[-self.days - 1])
        order = np.lexsort((starts, days))
        starts, days = starts[order], days[order]
        is_new = (starts[1:] != starts[:-1]) | (days[1:] != days[:-1])
        return order, np.concatenate([[0], np.flatnonzero(is_new) + 1])


GRIDS = {160: Grid(16, 400), 480: Grid(8, 120), 1_400: Grid(4, 45), 4_000: Grid(2, 20)}
"""By the most numbers that a period may hold. Many arms make for fewer periods."""
COARSEST = Grid(1, 8)


def grid_for(size: int, planned: int | None) -> Grid:
    grid = next((grid for most, grid in GRIDS.items() if size <= most), COARSEST)
    return grid._replace(planned=planned)


def _highest_bit(numbers: Ints) -> Ints:
    found: Ints = (np.int64(1) << np.frexp(numbers)[1].astype(np.int64)) >> 1
    return found
