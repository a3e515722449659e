"""The cells of a declared context, and the groups of cells that a report is about."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

Value = str | int | bool | None


class Cells:
    """Cells are numbered like the digits of a number: the last key's value changes fastest.

    The groups are each cell alone, then each value of each key, and last everybody.
    """

    def __init__(self, declared: Mapping[str, Sequence[Value]]) -> None:
        self.declared = declared
        self.contexts = [
            dict(zip(declared, values, strict=True)) for values in product(*declared.values())
        ]
        places = np.array(list(product(*(range(len(values)) for values in declared.values()))))
        rows = list(np.eye(len(self), dtype=bool))
        self.groups_of: dict[str, range] = {}
        """By key, the groups of its values."""
        for column, (key, values) in enumerate(declared.items()):
            if len(declared) == 1:
                self.groups_of[key] = range(len(self))
            else:
                self.groups_of[key] = range(len(rows), len(rows) + len(values))
                rows += [places[:, column] == place for place in range(len(values))]
        self.everybody = len(rows)
        self.members = np.array([*rows, np.ones(len(self), bool)], float)
        """`[group, cell]` is 1 where the cell is in the group."""

    def __len__(self) -> int:
        return len(self.contexts)
