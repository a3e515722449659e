"""The latest outcomes, from which the basis is chosen and the forest is grown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array, Indices, appended
from longarm.learners.auto.context.feature_table import FeatureTable
from longarm.learners.auto.context.features import KIND, SPARSE, FeatureRow

MAX_SAMPLE = 4_096

# The columns of `Sample.figures`. BASE is the arm's mean at the time, and DEVIATION is the
# unclipped distance from it. LOSS is their sum after clipping. WEIGHT falls when the learner
# discounts the past.
BASE, DEVIATION, LOSS, WEIGHT = range(4)


@dataclass
class Sample:
    table: FeatureTable = field(default_factory=FeatureTable)
    arms: list[str] = field(default_factory=list)
    figures: Array = field(default_factory=lambda: np.zeros((0, 4)))

    def add(self, table: FeatureTable, arms: Sequence[str], *figures: Array) -> None:
        dense = table.where(table.keys & KIND != SPARSE)
        self.table = self.table.followed_by(dense).last_rows(MAX_SAMPLE)
        self.arms = [*self.arms, *arms][-MAX_SAMPLE:]
        self.figures = appended(
            self.figures, np.column_stack([*figures, np.ones(len(arms))]), MAX_SAMPLE
        )

    def find(self, played: Sequence[tuple[str, FeatureRow]]) -> Indices:
        """Returns the index of one matching outcome for each arm and row, if there is one."""
        wanted = Counter((arm, _without_sparse(row)) for arm, row in played)
        table, found = self.table, []
        ends = table.rows.searchsorted(np.arange(table.length + 1)).tolist()
        for at, arm in enumerate(self.arms):
            own = slice(ends[at], ends[at + 1])
            if wanted[
                one := (arm, FeatureRow(table.keys[own].tobytes(), table.values[own].tobytes()))
            ]:
                wanted[one] -= 1
                found.append(at)
        return np.array(found, np.int64)

    def without(self, places: Indices) -> "Sample":
        kept = np.delete(np.arange(len(self.arms)), places)
        return Sample(self.table.pick(kept), [self.arms[at] for at in kept], self.figures[kept])


def _without_sparse(row: FeatureRow) -> FeatureRow:
    keys, values = row.arrays()
    is_dense = keys & KIND != SPARSE
    return FeatureRow(keys[is_dense].tobytes(), values[is_dense].tobytes())
