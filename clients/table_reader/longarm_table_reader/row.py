"""One row, whose cells are read as text or as numbers."""

import json
import math
import sys
from dataclasses import dataclass
from typing import Any

from longarm_table_reader.column_facts import ColumnFacts, cell_text
from longarm_table_reader.column_type import NO_NUMBER
from longarm_table_reader.errors import TableError, quoted
from longarm_table_reader.numbers import currency, readings


@dataclass(frozen=True, slots=True)
class FileRow:
    """Columns have the names that the caller asked for, however the file spells them."""

    position: int
    """The row's number in a spreadsheet, or its line number in JSON Lines."""
    cells: dict[str, Any]
    """The cells exactly as the file has them."""
    _facts: ColumnFacts

    def is_blank(self, column: str) -> bool:
        cell = self.cells[column]
        return cell is None or (isinstance(cell, str) and not cell_text(cell))

    def text(self, column: str) -> str:
        if text := cell_text(self.cells[column]):
            return text
        raise self.error(column, "it is empty")

    def number(self, column: str) -> float:
        """The cell as a finite number."""
        cell = self.cells[column]
        if isinstance(cell, int | float):
            number = float(cell) if abs(cell) <= sys.float_info.max else math.inf
        else:
            number = self._parse(column, self.text(column))
        if not math.isfinite(number):
            raise self.error(column, f"{quoted(cell)} is not a finite number")
        return number

    def value(self, column: str) -> Any:
        """The cell converted to its column's type, or None if the value is missing."""
        if self.is_blank(column):
            return None
        if self._facts.layout.is_typed:
            self._facts.note_quoted_numbers(column, [cell := self.cells[column]])
            return self.json(column) if _is_context(column, cell) else cell
        text, type_ = self.text(column), self._facts.types[column]
        if _is_context(column, text):
            return self.json(column)
        if type_.kind == "text":
            if type_.has_numbers and type_.reason:
                why = f"row {type_.reason[0]} has {quoted(type_.reason[1])}"
                self._facts.source.note(f"column {column!r} was read as text, since {why}")
            return text
        if text.lower() in NO_NUMBER:
            return None
        if type_.kind == "truth":
            return text.lower() == "true"
        return int(self.number(column)) if type_.kind == "whole" else self.number(column)

    def json(self, column: str) -> Any:
        """The cell as a list or an object, which CSV holds as JSON text. None if it is absent."""
        cell = self.cells.get(column)
        try:
            return json.loads(cell or "null") if isinstance(cell, str) else cell
        except (ValueError, RecursionError):
            raise self.error(column, "it is not valid JSON") from None

    def error(self, column: str | None, cause: str) -> TableError:
        """An error that names the file, this row and the column."""
        return self._facts.source.error(cause, self.position, column)

    def _parse(self, column: str, text: str) -> float:
        facts, found = self._facts, readings(text)
        if not found:
            raise self.error(column, f"{quoted(text)} is not a number")
        if (sign := currency(text)) and sign != (
            usual := facts.currencies.setdefault(column, sign)
        ):
            raise self.error(column, f"{quoted(text)} is not in the column's currency, {usual}")
        if found.get(".") == found.get(","):
            return found["."]
        mark = facts.decimal_mark(column)
        if mark is None and facts.usual_mark and facts.usual_mark in text:
            mark = facts.usual_mark
        if mark is None:
            raise self.error(
                column,
                f"{quoted(text)} could be {found['.']:g} or {found[',']:g}, and no other number "
                "in the column tells which; give --decimal . or --decimal ,",
            )
        if mark not in found:
            raise self.error(column, f"{quoted(text)} does not have the column's decimal {mark!r}")
        return found[mark]


def _is_context(column: str, cell: Any) -> bool:
    """Whether the cell holds a whole context as JSON text."""
    return column == "context" and isinstance(cell, str) and cell.startswith("{")
