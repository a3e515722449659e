"""A run of consecutive rows, read by column.

A column of plain cells is converted in one step. Other columns are converted cell by cell.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from longarm_table_reader.column_facts import ColumnFacts
from longarm_table_reader.row import FileRow

_PLAIN_NUMBERS = {
    mark: re.compile(rf"(?:(?:-?[0-9]{{1,15}}(?:[{mark}][0-9]+)?)?\n)*+") for mark in ".,"
}


@dataclass(frozen=True)
class ColumnBatch:
    """Columns have the names that the caller asked for, however the file spells them."""

    rows: Sequence[int]
    """The rows' numbers in a spreadsheet, or their line numbers in JSON Lines."""
    _columns: dict[str, list[Any]]
    _facts: ColumnFacts

    def cells(self, column: str) -> list[Any]:
        """The cells exactly as the file has them."""
        return self._columns[column]

    def numbers(self, column: str) -> list[float | None]:
        """The cells as finite numbers, with None for an empty cell."""
        if (plain := self._plain_numbers(column)) is not None:
            return plain
        return [None if row.is_blank(column) else row.number(column) for row in self._rows(column)]

    def values(self, column: str) -> list[Any]:
        """The cells converted to the column's type, as `FileRow.value` does."""
        cells = self._columns[column]
        if self._facts.layout.is_typed and column == "context":
            return [row.value(column) for row in self._rows(column)]
        if self._facts.layout.is_typed:
            self._facts.note_quoted_numbers(column, cells)
            return [None if type(cell) is str and not cell.strip() else cell for cell in cells]
        kind = self._facts.types[column].kind
        if kind in ("whole", "number") and (plain := self._plain_numbers(column)) is not None:
            return (
                plain if kind == "number" else [one if one is None else int(one) for one in plain]
            )
        by_cell: dict[Any, Any] = {}
        for row, cell in zip(self.rows, cells, strict=True):
            if cell not in by_cell:
                by_cell[cell] = self._row(row, cell, column).value(column)
        return [by_cell[cell] for cell in cells]

    def _rows(self, column: str) -> Iterator[FileRow]:
        return map(self._row, self.rows, self._columns[column], repeat(column))

    def _row(self, position: int, cell: Any, column: str) -> FileRow:
        return FileRow(position, {column: cell}, self._facts)

    def _plain_numbers(self, column: str) -> list[float | None] | None:
        cells = self._columns[column]
        kinds = set(map(type, cells))
        if kinds <= {int, float, bool}:
            with suppress(OverflowError):
                return list(map(float, cells)) if math.isfinite(sum(cells)) else None
        if kinds != {str}:
            return None
        text = "\n".join(cells) + "\n"
        mark = "," if "," in text else "."
        if text.count("\n") > len(cells) or not _PLAIN_NUMBERS[mark].fullmatch(text):
            return None
        if mark in text and self._facts.decimal_mark(column) != mark:
            return None
        return [float(cell) if cell else None for cell in text.replace(",", ".").splitlines()]
