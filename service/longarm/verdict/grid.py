"""Divides an experiment's decisions into periods.

A period holds the requests of one UTC day whose numbers lie in one cell of a fixed grid. Cells
widen as the run grows, so there are few of them. The latest cell is cut finer, so that a change
shows quickly. Periods are merged but never split, so they do not depend on the order or the speed
in which outcomes arrive. A decision from a wrong clock adds only one small period.
"""

from typing import NamedTuple

import numpy as np

from longarm.common.arrays import Ints
from longarm.common.instants import SECOND

DAY = 86_400 * SECOND
SMALLEST_CELL = 32


class Grid(NamedTuple):
    cells: int
    """The number of cells for each doubling of the run. It is a power of 2."""
    days: int
    """The number of recent days with traffic that are kept apart. Earlier days are merged."""
    planned: int | None = None
    """The planned number of decisions. A cell always ends there."""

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
        """The order that sorts these requests by period, and the index where each period starts."""
        # Recent cells halve in width towards the latest number, like the digits of a binary
        # counter.
        recent = np.maximum(_highest_bit(numbers ^ latest), SMALLEST_CELL)
        starts, days = np.maximum(self.cell(numbers)[0], numbers - numbers % recent), times // DAY
        if days.max() - days.min() >= self.days and len(known := np.unique(days)) > self.days:
            days = np.maximum(days, known[-self.days - 1])
        order = np.lexsort((starts, days))
        starts, days = starts[order], days[order]
        is_new = (starts[1:] != starts[:-1]) | (days[1:] != days[:-1])
        return order, np.concatenate([[0], np.flatnonzero(is_new) + 1])


GRIDS = {160: Grid(16, 400), 480: Grid(8, 120), 1_400: Grid(4, 45), 4_000: Grid(2, 20)}
"""The grids, by the most sums that a period may hold. More arms mean fewer periods."""
COARSEST = Grid(1, 8)


def grid_for(size: int, planned: int | None) -> Grid:
    grid = next((grid for most, grid in GRIDS.items() if size <= most), COARSEST)
    return grid._replace(planned=planned)


def _highest_bit(numbers: Ints) -> Ints:
    found: Ints = (np.int64(1) << np.frexp(numbers)[1].astype(np.int64)) >> 1
    return found
