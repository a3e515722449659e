"""Sums of randomised reports by period, from which each group's gaps between arms follow.

Take a report's debiased outcome for one cell and arm from the table's centre m, and divide it by
the arm's probability. The result z has the mean π · (μ − m), where π is the cell's share of the
people and μ is the arm's mean there. So the difference of two arms' z has the mean π times their
gap, in every single report. A drift that both arms share cancels, and the sign of a gap does not
depend on π, which is only estimated. A group's z is the sum of its cells'.

Each report counts by its precision, which its table fixes beforehand. It says nothing about an arm
in a group unless all the group's cells played that arm.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct, structs

from longarm.common.arrays import Bools, Floats, Ints
from longarm.private_context.arm_table import ArmTable
from longarm.private_context.cells import Cells
from longarm.private_context.subset_selection import SubsetSelection
from longarm.verdict.estimates import divide
from longarm.verdict.grid import Grid, grid_for
from longarm.verdict.tally import HIGHEST, LAST, LOWEST, outer_bounds, places

WEIGHT, TOTAL, SQUARES, CENTRE = range(4)
"""Of an arm in a group: Σw, Σwz, Σ(wz)² and Σwm. A pair has the first three, of a difference."""
PLAYS, PLAYS_CENTRE, OUTCOMES, SEEN, SEEN_WEIGHT, SEEN_SQUARES = range(6)
"""Of an arm in a cell: Σp, Σpm and Σpz. Then, where t is the debiased count of people who had that
cell and arm, Σpt, Σp² and Σ(pt)², which estimate π."""

_SPARE_ARMS = 2
"""Sums are kept for so many removed arms, beyond the most that an experiment may have."""


class Terms(NamedTuple):
    cells: Cells
    epsilon: float
    most_arms: int
    planned: int | None


class Reports(NamedTuple):
    """Some that were made with one table."""

    table: ArmTable
    numbers: Ints
    """Their places in the order in which the experiment's reports arrived."""
    times: Ints
    subsets: Bools
    """`[report, symbol]`"""


class CellSums(Struct, frozen=True):
    """Every array has a row for each period, the earliest first."""

    arms: list[str]
    bounds: Ints
    reports: Floats
    by_cell: Floats
    """`[period, kind, cell, arm]`"""
    by_arm: Floats
    """`[period, kind, group, arm]`"""
    by_pair: Floats
    """`[period, kind, group, arm, rival]`"""

    @classmethod
    def empty(cls, cells: Cells) -> Self:
        groups = len(cells.members)
        shapes = (0,), (0, 6, len(cells), 0), (0, 4, groups, 0), (0, 3, groups, 0, 0)
        return cls([], np.zeros((0, 4), np.int64), *map(np.zeros, shapes))

    def __len__(self) -> int:
        return len(self.bounds)

    @property
    def count(self) -> int:
        return round(float(self.reports.sum()))

    @property
    def period_size(self) -> int:
        """How many numbers a period holds, roughly."""
        return int(np.prod(self.by_pair.shape[1:]))

    def with_reports(self, batches: Sequence[Reports], terms: Terms) -> "CellSums":
        arms = _kept_arms(self.arms, [one.table for one in batches], terms.most_arms + _SPARE_ARMS)
        parts = [self._over(arms)]
        grid = grid_for(parts[0].period_size, terms.planned)
        latest = max(int(one.numbers.max()) for one in batches)
        for batch in batches:
            parts += (part._over(arms) for part in _by_period(batch, terms, grid, latest))
        columns = zip(*(structs.astuple(part)[1:] for part in parts), strict=True)
        whole = CellSums(arms, *map(np.concatenate, columns))
        bounds = whole.bounds
        latest = int(bounds[:, HIGHEST].max())
        return whole.merged(*grid.periods(bounds[:, LOWEST], bounds[:, LAST], latest))

    def where(self, periods: Bools) -> "CellSums":
        arms, *arrays = structs.astuple(self)
        return CellSums(arms, *(array[periods] for array in arrays))

    def merged(self, order: Ints | slice, starts: Ints) -> "CellSums":
        """With its periods put in this order, and then joined from each start up to the next."""
        arms, bounds, *arrays = structs.astuple(self)
        sums = (np.add.reduceat(array[order], starts) for array in arrays)
        return CellSums(arms, outer_bounds(bounds[order], starts), *sums)

    def _over(self, arms: list[str]) -> "CellSums":
        """With a place for each of these arms, and for no others."""
        if arms == self.arms:
            return self
        kept = [arm for arm in self.arms if arm in arms]
        moves = np.zeros((len(self.arms), len(arms)))
        moves[places(kept, self.arms), places(kept, arms)] = 1
        moved = self.by_cell @ moves, self.by_arm @ moves, moves.T @ self.by_pair @ moves
        return CellSums(arms, self.bounds, self.reports, *moved)


def _kept_arms(known: list[str], tables: Sequence[ArmTable], most: int) -> list[str]:
    """Past the limit, the oldest arms that the latest table lacks make room."""
    arms = list(dict.fromkeys([*known, *(arm for table in tables for arm in table.arms)]))
    unused = [arm for arm in arms if arm not in tables[-1].arms]
    dropped = unused[: max(len(arms) - most, 0)]
    return [arm for arm in arms if arm not in dropped]


def _by_period(batch: Reports, terms: Terms, grid: Grid, latest: int) -> list[CellSums]:
    table, numbers, times, subsets = batch
    order, starts = grid.periods(numbers, times, latest)
    return [
        _summed(Reports(table, numbers[rows], times[rows], subsets[rows]), terms)
        for rows in np.split(order, starts[1:])
    ]


def _summed(batch: Reports, terms: Terms) -> CellSums:
    """As one period."""
    table, members, count = batch.table, terms.cells.members, len(batch.numbers)
    probabilities, centre = table.probabilities, table.centre
    mechanism = SubsetSelection(terms.epsilon, *probabilities.shape)
    debiased = mechanism.debiased(batch.subsets)
    people = debiased.sum(axis=3)
    scaled = (debiased[..., 1] - centre * people) * divide(1.0, probabilities)
    seen = probabilities * people
    by_cell = [
        count * probabilities,
        count * probabilities * centre,
        probabilities * scaled.sum(axis=0),
        seen.sum(axis=0),
        count * probabilities**2,
        (seen**2).sum(axis=0),
    ]

    is_played = probabilities > 0
    variances = members @ mechanism.mean_variance(np.where(is_played, probabilities, 1), centre)
    precisions = (members @ ~is_played == 0) / variances
    of_groups = members @ scaled.transpose(1, 2, 0).reshape(len(terms.cells), -1)
    of_groups = of_groups.reshape(*precisions.shape, count)
    totals, products = of_groups.sum(axis=2), of_groups @ of_groups.transpose(0, 2, 1)
    squares = products.diagonal(0, 1, 2)
    weight = count * precisions
    by_arm = [weight, precisions * totals, precisions**2 * squares, weight * centre]

    # With these weights, the pairs add up to the least-squares fit of all the arms together.
    weights = precisions[:, :, None] * divide(precisions, precisions.sum(1, keepdims=True))[:, None]
    by_pair = [
        count * weights,
        weights * (totals[:, :, None] - totals[:, None]),
        weights**2 * (squares[:, :, None] + squares[:, None] - 2 * products),
    ]
    bounds = [batch.numbers.min(), batch.numbers.max(), batch.times.min(), batch.times.max()]
    sums = (np.array([one], float) for one in (count, by_cell, by_arm, by_pair))
    return CellSums(list(table.arms), np.array([bounds], np.int64), *sums)
