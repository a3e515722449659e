"""Reads an `OutcomeTable` from a file that has each row's right arm, or every arm's outcome."""

import sys
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from longarm_simulator.environments.base import Objective
from longarm_simulator.environments.replay import outcome_in
from longarm_simulator.environments.table import OutcomeTable
from longarm_table_reader import File, FileRow, TableError
from longarm_table_reader.errors import listed, quoted
from longarm_table_reader.names import matching

_MOST_ARMS = 1_000
_LARGEST = 1e15


@dataclass(frozen=True, slots=True)
class OutcomeTableFile:
    file: File
    context: Sequence[str] = ()
    """Column names, or patterns like `x_*`. By default, every column that is not an outcome."""

    def with_label(self, label: str) -> OutcomeTable:
        """Each value of the column is an arm, whose loss is 0 in its own rows and 1 elsewhere."""
        columns, context = self._columns([label])
        if len(columns) > 1:
            raise self._error(f"the label must be one column, and {label!r} fits {listed(columns)}")
        labels: list[str] = []
        cells = self._read(columns, context, lambda row: labels.append(row.text(columns[0])))
        arms = sorted(set(labels))
        self._check_arms(arms, f"column {columns[0]!r} names")
        positions = {arm: position for position, arm in enumerate(arms)}
        losses = 1 - np.eye(len(arms))[[positions[label] for label in labels]]
        return OutcomeTable(self.file.path.name, "loss", arms, losses, cells)

    def with_outcomes(self, patterns: Sequence[str], objective: Objective) -> OutcomeTable:
        """Each column that fits a pattern is an arm."""
        arms, context = self._columns(patterns)
        if len(arms) == 1:
            raise self._error(
                f"{arms[0]!r} is one column; name the arm's column with --arm, "
                "or give a column of outcomes for each arm"
            )
        self._check_arms(arms, f"the columns that fit {listed(patterns)} make")
        outcomes = array("d")
        cells = self._read(
            arms, context, lambda row: outcomes.extend(outcome_in(row, arm) for arm in arms)
        )
        return OutcomeTable(
            self.file.path.name, objective, arms, np.reshape(outcomes, (-1, len(arms))), cells
        )

    def _columns(self, patterns: Sequence[str]) -> tuple[list[str], list[str]]:
        """The outcome columns and the context columns. No outcome may be used as context."""
        names = self.file.columns(patterns)
        outcomes = self._matching(patterns, names)
        others = [name for name in names if name not in outcomes]
        for pattern in self.context:
            if set(self._matching([pattern], names)) <= set(outcomes):
                raise self._error(f"{pattern!r} holds the outcome, so it cannot be context")
        return outcomes, self._matching(self.context, others) if self.context else others

    def _matching(self, patterns: Sequence[str], names: Sequence[str]) -> list[str]:
        found: set[str] = set()
        for pattern in patterns:
            if not (fitting := matching(pattern, names)):
                raise self._error(f"it has no column {pattern!r}, only {listed(names)}")
            found.update(fitting)
        return [name for name in names if name in found]

    def _read(
        self, outcomes: Sequence[str], context: Sequence[str], keep: Callable[[FileRow], None]
    ) -> dict[str, list[Any]]:
        cells: dict[str, list[Any]] = {name: [] for name in context}
        for row in self.file.rows([*outcomes, *context], outcomes):
            keep(row)
            for name, values in cells.items():
                values.append(_context(row, name))
        return cells

    def _check_arms(self, arms: Sequence[str], source: str) -> None:
        if not 2 <= len(arms) <= _MOST_ARMS:
            raise self._error(
                f"a table needs 2 to {_MOST_ARMS:,} arms, and {source} {len(arms):,}: "
                f"{listed(arms, most=3)}"
            )

    def _error(self, cause: str) -> TableError:
        return self.file.source.error(cause)


def _context(row: FileRow, column: str) -> Any:
    value = row.value(column)
    if isinstance(value, str):
        if "\0" in value:
            raise row.error(column, "text may not hold a NUL")
        return sys.intern(value)
    if isinstance(value, int | float) and not abs(value) <= _LARGEST:
        raise row.error(column, f"{quoted(value)} is past the largest number, {_LARGEST:g}")
    return value
