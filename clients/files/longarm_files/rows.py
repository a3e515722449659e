"""A table's rows, whose cells are read as text or as numbers."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longarm_files.delimited import Delimited
from longarm_files.errors import TableError, quoted
from longarm_files.json_lines import JsonLines
from longarm_files.numbers import DecimalMark, readings
from longarm_files.source import OnProgress, Source


class _Table:
    def __init__(self, path: Path, columns: Sequence[str], decimal: DecimalMark | None) -> None:
        self.source = Source(path)
        self.layout = _layout(self.source)(self.source, columns)
        self._marks: dict[str, str | None] = dict.fromkeys(columns, decimal) if decimal else {}

    def decimal_mark(self, column: str) -> str | None:
        """That of the column's first number that reads only one way, however far down it is."""
        if column not in self._marks:
            with closing(self.layout.records()) as records:
                found = (readings(_text(cells[column])) for _, cells in records)
                self._marks[column] = next((min(each) for each in found if len(each) == 1), None)
        return self._marks[column]


@dataclass(frozen=True, slots=True)
class Row:
    """Its columns go by the names that were given to `read_rows`."""

    position: int
    """Its row number in a spreadsheet, or its line in JSON Lines."""
    _cells: dict[str, Any]
    _table: _Table

    def is_blank(self, column: str) -> bool:
        return not _text(self._cells[column])

    def text(self, column: str) -> str:
        if text := _text(self._cells[column]):
            return text
        raise self.error(column, "it is empty")

    def number(self, column: str) -> float:
        """A finite number."""
        cell = self._cells[column]
        if isinstance(cell, int | float):
            number = float(cell) if abs(cell) <= sys.float_info.max else math.inf
        else:
            number = self._parse(column, self.text(column))
        if not math.isfinite(number):
            raise self.error(column, f"{quoted(cell)} is not a finite number")
        return number

    def value(self, column: str) -> Any:
        """For a column of any kind, such as context: None, a number, text, or JSON's own value."""
        if self.is_blank(column):
            return None
        if isinstance(self._table.layout, JsonLines):
            return self._cells[column]
        text = self.text(column)
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        is_code = re.fullmatch(r"0[0-9]+", text)  # such as a postcode
        return self.number(column) if readings(text) and not is_code else text

    def error(self, column: str, cause: str) -> TableError:
        """An error that names the file, this row and the column."""
        return self._table.source.error(cause, self.position, column)

    def _parse(self, column: str, text: str) -> float:
        found = readings(text)
        if not found:
            raise self.error(column, f"{quoted(text)} is not a number")
        if found.get(".") == found.get(","):
            return found["."]
        mark = self._table.decimal_mark(column)
        if mark is None and self._table.layout.usual_decimal_mark in text:
            mark = self._table.layout.usual_decimal_mark
        if mark is None:
            raise self.error(
                column,
                f"{quoted(text)} could be {found['.']:g} or {found[',']:g}, and no other number "
                "in the column tells which; give --decimal . or --decimal ,",
            )
        if mark not in found:
            raise self.error(column, f"{quoted(text)} does not have the column's decimal {mark!r}")
        return found[mark]


def read_rows(
    path: Path,
    columns: Sequence[str],
    *,
    decimal: DecimalMark | None = None,
    progress: OnProgress | None = None,
) -> Iterator[Row]:
    """The file's rows that are not empty. Its format and encoding are found from its content.

    `decimal` settles numbers like 1,234 where the file does not. `progress` counts bytes.
    A `TableError` may come as late as after the last row, so commit nothing before the end.
    """
    table = _Table(path, columns, decimal)
    position = None
    with closing(table.layout.records(progress)) as records:
        for position, cells in records:
            yield Row(position, cells, table)
    if position is None:
        raise table.source.error("it has no rows below its header")


def read_columns(path: Path, patterns: Sequence[str]) -> list[str]:
    """The names of all its columns. The header is the row in which most cells fit a pattern."""
    source = Source(path)
    return _layout(source).names(source, patterns)


def _layout(source: Source) -> type[Delimited] | type[JsonLines]:
    with closing(source.lines()) as lines:
        first = next((line.strip() for line in lines if line.strip()), None)
    if first is None:
        raise source.error("it is empty")
    is_json = re.match(r"\{|\[\s*(\{|$)", first) or source.path.suffix.lower() == ".jsonl"
    return JsonLines if is_json else Delimited


def _text(cell: Any) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else json.dumps(cell)
    # One name must be one arm, whether it was padded, or typed on a Mac.
    return unicodedata.normalize("NFC", cell.strip("\0").strip())
