"""Reads a file of any supported format, as rows or as batches of columns."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from longarm_table_reader.batch import ColumnBatch
from longarm_table_reader.column_facts import ColumnFacts
from longarm_table_reader.delimited import Delimited
from longarm_table_reader.json_lines import JsonLines
from longarm_table_reader.layout import Layout
from longarm_table_reader.numbers import DecimalMark
from longarm_table_reader.parquet import Parquet
from longarm_table_reader.row import FileRow
from longarm_table_reader.source import OnProgress, SourceFile
from longarm_table_reader.workbook import Workbook


@dataclass(frozen=True)
class File:
    """A table in a file. The format is detected from the content."""

    path: Path
    decimal: DecimalMark | None = None
    """The decimal mark, for files in which a number such as 1,234 is ambiguous."""
    encoding: str | None = None
    skip_empty: bool = False
    progress: OnProgress | None = None
    labels: Collection[str] = ()
    """Values that are real data even if they look like the label of a row of totals."""

    @cached_property
    def source(self) -> SourceFile:
        return SourceFile(self.path, self.encoding)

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
        """All column names. The header is the row in which the most cells match a pattern."""
        return [name for name in self.layout.names(patterns) if name]

    def rows(
        self,
        columns: Sequence[str],
        outcomes: Sequence[str] = (),
        needs_none: Callable[[FileRow], bool] = lambda row: False,
    ) -> Iterator[FileRow]:
        """Yields the rows that are not empty.

        A row must have a value in each of the `outcomes` columns, unless `needs_none` is true of
        it. A `TableError` may be raised after the last row, so commit nothing before the end.
        """
        columns, kept, skipped = list(dict.fromkeys(columns)), 0, 0
        facts = ColumnFacts(self.source, self.layout, self.decimal, columns, outcomes)
        with closing(self.layout.blocks(columns, self.progress)) as blocks:
            records = (
                one for rows, block in blocks for one in zip(rows, *block.values(), strict=True)
            )
            for position, *cells in records:
                row = FileRow(position, dict(zip(columns, cells, strict=True)), facts)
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

    def batches(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[ColumnBatch]:
        """Yields the rows that are not empty, in batches. Only `typed` columns offer `values`.

        A `TableError` may be raised after the last row.
        """
        facts = ColumnFacts(self.source, self.layout, self.decimal, columns, typed=typed)
        with closing(self.layout.blocks(list(dict.fromkeys(columns)), self.progress)) as blocks:
            for rows, block in blocks:
                yield ColumnBatch(rows, block, facts)
        if row := self.source.footer:
            cause = "it has one cell, like a footer or a file that was cut short"
            raise self.source.error(f"{cause}; delete it, or add its separators", row)
