"""A file's rows, whose cells are read as text or as numbers."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from longarm_files.column_type import NO_NUMBER, ColumnType
from longarm_files.delimited import Delimited
from longarm_files.errors import TableError, quoted
from longarm_files.json_lines import JsonLines
from longarm_files.layout import Layout
from longarm_files.numbers import DecimalMark, currency, readings
from longarm_files.parquet import Parquet
from longarm_files.source import OnProgress, Source
from longarm_files.workbook import Workbook


@dataclass(frozen=True)
class File:
    """Its format is found from its content."""

    path: Path
    decimal: DecimalMark | None = None
    """Settles numbers like 1,234 where the file does not."""
    encoding: str | None = None
    skip_empty: bool = False
    progress: OnProgress | None = None
    labels: Collection[str] = ()
    """Names that are data, even where they look like the label of a row of totals."""

    @cached_property
    def source(self) -> Source:
        return Source(self.path, self.encoding)

    @cached_property
    def layout(self) -> Layout:
        source = self.source
        if source.signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return Workbook(source, self.labels)
        if source.signature == b"PAR1":
            return Parquet(source)
        with closing(source.lines()) as lines:
            first = next((line.strip() for line in lines if line.strip()), None)
        if first is None:
            raise source.error("it is empty")
        is_json = re.match(r"\{|\[\s*(\{|$)", first) or self.path.suffix.lower() == ".jsonl"
        return JsonLines(source) if is_json else Delimited(source, self.labels)

    def columns(self, patterns: Sequence[str]) -> list[str]:
        """The names of them all. The header is the row in which most cells fit a pattern."""
        return self.layout.names(patterns)

    def rows(
        self,
        columns: Sequence[str],
        outcomes: Sequence[str] = (),
        needs_none: Callable[["Row"], bool] = lambda row: False,
    ) -> Iterator["Row"]:
        """Those that are not empty. Each must have all the `outcomes`, unless it `needs_none`.

        A `TableError` may come as late as after the last row, so commit nothing before the end.
        """
        table, kept, skipped = _Table(self, list(dict.fromkeys(columns)), outcomes), 0, 0
        with closing(self.layout.records(table.columns, self.progress)) as records:
            for position, cells in records:
                row = Row(position, cells, table)
                if not (empty := next(filter(row.is_blank, outcomes), None)) or needs_none(row):
                    kept += 1
                    yield row
                elif self.skip_empty:
                    skipped += 1
                else:
                    raise row.error(empty, "it is empty; to leave out such rows, give --skip-empty")
        if not kept:
            raise self.source.error(
                f"it has no rows {'with an outcome' if skipped else 'below its header'}"
            )
        if skipped:
            self.source.note(f"left out {skipped:,} row{'s' * (skipped > 1)} with no outcome")


@dataclass
class _Table:
    """What holds for a whole column, however far down it shows."""

    file: File
    columns: Sequence[str]
    outcomes: Sequence[str]
    marks: dict[str, str | None] = field(default_factory=dict)
    currencies: dict[str, str] = field(default_factory=dict)

    def decimal_mark(self, column: str) -> str | None:
        """That of the column's first number that reads only one way."""
        if column not in self.marks and not self.file.decimal:
            with closing(self.file.layout.records(self.columns)) as records:
                texts = (cells[column] for _, cells in records if isinstance(cells[column], str))
                found = (readings(_text(text)) for text in texts)
                self.marks[column] = next((min(each) for each in found if len(each) == 1), None)
        return self.file.decimal or self.marks[column]

    @cached_property
    def types(self) -> dict[str, ColumnType]:
        types = {column: ColumnType() for column in self.columns}
        for position, cells in self.file.layout.records(self.columns):
            if all(_text(cells[column]) for column in self.outcomes):
                for column, type_ in types.items():
                    type_.see(position, _text(cells[column]))
        return types


@dataclass(frozen=True, slots=True)
class Row:
    """Its columns go by the names that were asked for."""

    position: int
    """Its row number in a spreadsheet, or its line in JSON Lines."""
    cells: dict[str, Any]
    """Exactly as the file has them."""
    _table: _Table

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
        if self._table.file.layout.is_typed:
            return self.cells[column]
        text, type_ = self.text(column), self._table.types[column]
        if type_.kind == "text":
            if type_.has_numbers and type_.reason and type_.reason[0] == self.position:
                why = f"row {self.position} has {quoted(text)}"
                self._table.file.source.note(f"column {column!r} was read as text, since {why}")
            return text
        if text.lower() in NO_NUMBER:
            return None
        if type_.kind == "truth":
            return text.lower() == "true"
        return int(self.number(column)) if type_.kind == "whole" else self.number(column)

    def error(self, column: str | None, cause: str) -> TableError:
        """An error that names the file, this row and the column."""
        return self._table.file.source.error(cause, self.position, column)

    def _parse(self, column: str, text: str) -> float:
        table, found = self._table, readings(text)
        if not found:
            raise self.error(column, f"{quoted(text)} is not a number")
        if (sign := currency(text)) and sign != (
            usual := table.currencies.setdefault(column, sign)
        ):
            raise self.error(column, f"{quoted(text)} is not in the column's currency, {usual}")
        if found.get(".") == found.get(","):
            return found["."]
        mark = table.decimal_mark(column)
        if mark is None and table.file.layout.usual_decimal_mark() in text:
            mark = table.file.layout.usual_decimal_mark()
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
