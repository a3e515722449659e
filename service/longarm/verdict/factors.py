"""Compares the levels of one factor as if they were arms.

Two levels are compared only between combinations that agree on all the other factors. Those gaps
are then averaged, weighted by their precision. A level therefore gets no credit for having often
been played together with good levels of other factors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from longarm.common.arrays import Floats, Ints
from longarm.verdict.clusters import Clusters
from longarm.verdict.comparison import Comparison, OutcomeComparison
from longarm.verdict.series import VarianceSums
from longarm.verdict.sums import KINDS
from longarm.verdict.table import PeriodTable


@dataclass(frozen=True)
class FactorTable(PeriodTable):
    """A table whose `arms` are the levels of one factor."""

    combinations: PeriodTable
    members: Ints
    """`[level, setting of the other factors]`: an index into `combinations.arms`, or -1."""

    @classmethod
    def of(cls, table: PeriodTable, arms: Mapping[str, Sequence[str]]) -> "FactorTable":
        """`arms` lists each level's combinations, with the other factors in the same order."""
        place, levels = {arm: at for at, arm in enumerate(table.arms)}, list(arms)
        members = np.array([[place.get(arm, -1) for arm in own] for own in arms.values()])

        def by_level(sums: Floats) -> Floats:
            padded = np.concatenate([sums, np.zeros((*sums.shape[:-1], 1))], axis=-1)
            found: Floats = padded[..., members].sum(axis=-1)
            return found

        tally = structs.replace(
            table.tally,
            arms=levels,
            plain=by_level(table.tally.plain),
            plays=by_level(table.tally.own[:, :KINDS])[..., None],
        )
        variance_sums, clusters = VarianceSums(), table.variance_sums.clusters
        if clusters.names == table.arms:
            buckets = by_level(clusters.buckets.transpose(0, 2, 1)).transpose(0, 2, 1)
            variance_sums = VarianceSums(Clusters(levels, by_level(clusters.plain), buckets))
        terms = (
            table.checks,
            table.origin,
            table.sign,
            variance_sums,
            table.is_signed,
            table.finished,
        )
        return cls(tally, *terms, table, members)

    def compare(self, arm: str, rivals: Sequence[str]) -> Comparison:
        theirs = self.members[[self.arms.index(rival) for rival in rivals]]
        mine = np.broadcast_to(self.members[self.arms.index(arm)], theirs.shape)
        is_pair = (mine >= 0) & (theirs >= 0)
        which = (np.nonzero(is_pair)[0][:, None] == np.arange(len(rivals))).astype(float)
        first, second = (
            side @ which for side in self.combinations.sides(mine[is_pair], theirs[is_pair])
        )
        fitted = self.combinations.adjustment
        left = np.array(fitted.unexplained.max() if fitted else 1.0)
        inflation = self.variance_sums.clusters.of_gaps(arm, rivals)
        return OutcomeComparison(first, second, self.sign, (left, left), inflation)
