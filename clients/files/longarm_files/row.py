"""One row, whose cells are read as text or as numbers."""

import json
import math
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from longarm_files.column_type import NO_NUMBER, ColumnType
from longarm_files.errors import TableError, quoted
from longarm_files.layout import Layout
from longarm_files.numbers import DecimalMark, currency, readings
from longarm_files.source import Source


@dataclass
class ColumnFacts:
    """What holds for a whole column, however far down it shows."""

    source: Source
    layout: Layout
    decimal: DecimalMark | None
    columns: Sequence[str]
    outcomes: Sequence[str] = ()
    """A row that lacks one of these has no say in the types."""
    typed: Sequence[str] | None = None
    """The columns whose types are needed, if not all are."""
    marks: dict[str, str | None] = field(default_factory=dict)
    currencies: dict[str, str] = field(default_factory=dict)

    def decimal_mark(self, column: str) -> str | None:
        """That of the column's first number that reads only one way."""
        if column not in self.marks and not self.decimal:
            with closing(self.layout.blocks(self.columns)) as blocks:
                cells = (cell for _, block in blocks for cell in block[column])
                found = (readings(_text(cell)) for cell in cells if isinstance(cell, str))
                self.marks[column] = next((min(each) for each in found if len(each) == 1), None)
        return self.decimal or self.marks[column]

    @cached_property
    def types(self) -> dict[str, ColumnType]:
        types = {column: ColumnType() for column in self.typed or self.columns}
        for rows, block in self.layout.blocks(self.columns):
            places: Sequence[int] = range(len(rows))
            for column in self.outcomes:
                places = [at for at in places if _text(block[column][at])]
            for column, type_ in types.items():
                if not type_.reason:
                    cells = block[column]
                    type_.see([rows[at] for at in places], [_text(cells[at]) for at in places])
        return types


@dataclass(frozen=True, slots=True)
class Row:
    """Its columns go by the names that were asked for."""

    position: int
    """Its row number in a spreadsheet, or its line in JSON Lines."""
    cells: dict[str, Any]
    """Exactly as the file has them."""
    _facts: ColumnFacts

    def is_blank(self, column: str) -> bool:
        cell = self.cells[column]
        return cell is None or (isinstance(cell, str) and not _text(cell))

    def text(self, column: str) -> str:
        if text := _text(self.cells[column]):
            return text
        raise self.error(column, "it is empty")

    def number(self, column: str) -> float:
        """A finite number."""
        cell = self.cells[column]
        if isinstance(cell, int | float):
            number = float(cell) if abs(cell) <= sys.float_info.max else math.inf
        else:
            number = self._parse(column, self.text(column))
        if not math.isfinite(number):
            raise self.error(column, f"{quoted(cell)} is not a finite number")
        return number

    def value(self, column: str) -> Any:
        """For a column of any kind, such as context. None where it is missing."""
        if self.is_blank(column):
            return None
        if self._facts.layout.is_typed:
            return self.cells[column]
        text, type_ = self.text(column), self._facts.types[column]
        if column == "context" and text.startswith("{"):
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
        """A list or an object, which CSV holds as text. None without such a column."""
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
        if mark is None and facts.layout.usual_decimal_mark() in text:
            mark = facts.layout.usual_decimal_mark()
        if mark is None:
            raise self.error(
                column,
                f"{quoted(text)} could be {found['.']:g} or {found[',']:g}, and no other number "
                "in the column tells which; give --decimal . or --decimal ,",
            )
        if mark not in found:
            raise self.error(column, f"{quoted(text)} does not have the column's decimal {mark!r}")
        return found[mark]


def _text(cell: Any) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else json.dumps(cell)
    # One name must be one arm, whether it was padded, or typed on a Mac.
    return unicodedata.normalize("NFC", cell.strip("\0").strip())
