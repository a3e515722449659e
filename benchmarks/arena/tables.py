"""The real tables in a folder, as scenarios. A file is read only once it is to be played."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from longarm_simulator.environments.base import Environment, Objective
from longarm_simulator.environments.table import OutcomeTable
from longarm_simulator.environments.table_file import OutcomeTableFile
from longarm_table_reader import File

_LABEL, _CONTEXT, _OUTCOMES, _TIME = "label", "x_*", "y_*", "t"
_REWARDS = ("jester", "routellm", "-reward")


@dataclass
class PublicTable:
    """A table with a `label` column, or with context in `x_` columns and outcomes in `y_` columns.

    The outcomes are losses, unless the file's name ends in one of `_REWARDS`. A column `t` beside
    them means that the rows are in time order, so they are not shuffled.
    """

    path: Path

    def rows(self) -> int:
        return self._table.rows

    def build(self, rounds: int, rng: np.random.Generator) -> Environment:
        in_order = _TIME in self._columns and _LABEL not in self._columns
        return self._table.scenario(shuffle=not in_order).build(rounds, rng)

    @cached_property
    def _columns(self) -> list[str]:
        return File(self.path).columns([_LABEL, _OUTCOMES])

    @cached_property
    def _table(self) -> OutcomeTable:
        if _LABEL in self._columns:
            return OutcomeTableFile(File(self.path)).with_label(_LABEL)
        objective: Objective = "reward" if self.path.stem.endswith(_REWARDS) else "loss"
        return OutcomeTableFile(File(self.path), [_CONTEXT]).with_outcomes([_OUTCOMES], objective)


def public_tables(folder: Path) -> dict[str, PublicTable]:
    return {path.stem: PublicTable(path) for path in sorted(folder.glob("*.csv"))}
