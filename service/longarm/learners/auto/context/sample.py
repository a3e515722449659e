"""The latest outcomes, from which the dense regression's basis is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array, appended
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.features import KIND, SPARSE
from longarm.learners.auto.context.table import Table

# The base is the arm's mean at the time, and the deviation is from that, before any clip.
# The loss is the two together, as clipped. The weight falls when the learner forgets.
BASE, DEVIATION, LOSS, WEIGHT = range(4)


@dataclass
class Sample:
    table: Table = field(default_factory=Table)
    arms: list[str] = field(default_factory=list)
    figures: Array = field(default_factory=lambda: np.zeros((0, 4)))

    def add(self, table: Table, arms: Sequence[str], *figures: Array) -> None:
        dense = table.where(table.keys & KIND != SPARSE)
        self.table = self.table.followed_by(dense).last_rows(C.long)
        self.arms = [*self.arms, *arms][-C.long :]
        self.figures = appended(
            self.figures, np.column_stack([*figures, np.ones(len(arms))]), C.long
        )
