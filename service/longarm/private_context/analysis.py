"""From the sums of randomised reports to the verdict's findings, overall and for each cell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import json

from longarm.common.arrays import Bools, Floats
from longarm.private_context.cells import Cells
from longarm.private_context.group_table import GroupTable
from longarm.private_context.shares import Shares, shortfalls
from longarm.private_context.sums import OUTCOMES, PLAYS, PLAYS_CENTRE, WEIGHT, CellSums
from longarm.verdict.boundary import Boundary
from longarm.verdict.findings import Findings, VerdictSettings
from longarm.verdict.series import VarianceSums
from longarm.verdict.sums import KINDS, OFFERED, PLAYED
from longarm.verdict.table import Finished, cuts
from longarm.verdict.tally import COUNT, PLAIN_KINDS, REQUESTS, Tally


@dataclass(frozen=True)
class CellAnalysis:
    sums: CellSums
    cells: Cells
    terms: VerdictSettings
    boundary: Boundary
    finished: Finished
    low: float
    width: float
    sign: int

    @cached_property
    def shares(self) -> Shares:
        return Shares.of(self.sums, self.cells)

    @cached_property
    def findings(self) -> Findings:
        """Of everybody. Its segments are the values of each key, and the cells."""
        cells = self.cells
        by_segment = {
            key: {
                _label(value): self._table(group)
                for value, group in zip(cells.declared[key], groups, strict=True)
            }
            for key, groups in cells.groups_of.items()
        }
        if self._all_keys not in by_segment:
            labels = (_label(list(context.values())) for context in cells.contexts)
            of_cells = {label: self._table(cell) for cell, label in enumerate(labels)}
            by_segment[self._all_keys] = of_cells
        table, missing = self._table(cells.everybody), shortfalls(self.sums)
        return _CellFindings(table, self.terms, self.boundary, VarianceSums(), missing, by_segment)

    @property
    def by_cell(self) -> list[Findings]:
        return list(self.findings.segments[self._all_keys].values())

    @cached_property
    def people(self) -> Floats:
        """`[period, group, arm]`: about how many had that arm."""
        return self._of_groups(self._strata[0].by_cell[:, PLAYS])

    @cached_property
    def totals(self) -> Floats:
        """`[group, arm]`: about what their outcomes add up to, on a range of 1."""
        sums = self.sums.by_cell.sum(axis=0)
        found: Floats = self._of_groups(sums[PLAYS_CENTRE]) + self.cells.members @ sums[OUTCOMES]
        return found

    @property
    def _all_keys(self) -> str:
        return " and ".join(self.cells.declared)

    def _of_groups(self, by_cell: Floats) -> Floats:
        found: Floats = (self.cells.members * self.shares.shown[: len(self.cells)]) @ by_cell
        return found

    @cached_property
    def _strata(self) -> tuple[CellSums, Bools]:
        sums = self.sums
        if not len(sums):
            return sums, np.zeros(0, bool)
        plain = np.zeros((len(sums), PLAIN_KINDS, 1))
        plain[:, REQUESTS, 0] = sums.reports
        counts = Tally([], sums.bounds, plain, size=sums.period_size, planned=self.boundary.planned)
        starts, checks = cuts(counts, self.finished)
        return sums.merged(slice(None), starts), checks

    def _table(self, group: int) -> GroupTable:
        (sums, checks), people = self._strata, self.people[:, group]
        plain = np.zeros((len(sums), PLAIN_KINDS, len(sums.arms)))
        plain[:, COUNT], plain[:, REQUESTS, :1] = people, sums.reports[:, None]
        plays = np.zeros((len(sums), KINDS, len(sums.arms), 1))
        # A cell in which nobody has been seen yet has had its arms all the same.
        plays[:, OFFERED, :, 0] = sums.by_arm[:, WEIGHT, group]
        plays[:, PLAYED, :, 0] = np.maximum(people, self._least_people(group))
        return GroupTable(
            Tally(sums.arms, sums.bounds, plain, plays),
            checks,
            self.low,
            self.sign,
            VarianceSums(),
            self.low < 0,
            self.finished,
            sums.by_arm[:, :, group].swapaxes(0, 1),
            sums.by_pair[:, :, group].swapaxes(0, 1),
            float(self.shares.divisors[group]),
            float(self.shares.errors[group]),
            self.width,
        )

    def _least_people(self, group: int) -> Floats:
        plays = self.cells.members[group] @ self._strata[0].by_cell[:, PLAYS]
        found: Floats = plays / max(self.sums.count, 1) / len(self.cells)
        return found


class _CellFindings(Findings):
    @cached_property
    def arms(self) -> list[str]:
        """Every active arm stays in the running in every cell, even one that it no longer plays."""
        return [arm for arm, is_active in self.settings.statuses.items() if is_active]

    def loss_of_one_arm(self) -> None:
        """Not estimated: the cells' own findings say where another arm is better."""


def _label(value: object) -> str:
    return json.encode(value).decode()
