"""The latest outcomes, from which the basis is chosen and the forest is grown."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto.arrays import Array, appended
from longarm.learners.auto.context.features import KIND, SPARSE
from longarm.learners.auto.context.table import Table

MAX_SAMPLE = 4_096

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
        self.table = self.table.followed_by(dense).last_rows(MAX_SAMPLE)
        self.arms = [*self.arms, *arms][-MAX_SAMPLE:]
        self.figures = appended(
            self.figures, np.column_stack([*figures, np.ones(len(arms))]), MAX_SAMPLE
        )
