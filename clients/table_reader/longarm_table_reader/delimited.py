"""CSV and TSV."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import count, islice, takewhile

from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from longarm_table_reader.grid import (
    MOST_COLUMNS,
    ROWS_SEARCHED,
    TOO_WIDE,
    Header,
    blocks_below,
    find_header,
)
from longarm_table_reader.layout import Blocks
from longarm_table_reader.source import LONGEST_LINE, OnProgress, SourceFile

csv.field_size_limit(LONGEST_LINE)

_DIALECTS = [SimpleDialect(separator, '"', "") for separator in ",;\t|"]
_SAMPLE = 20_000
_LONGEST_HEAD = 1_000_000


class Delimited:
    is_typed = False

    def __init__(self, source: SourceFile, labels: Collection[str]) -> None:
        self._source, self._labels = source, labels
        self._head: list[str] = []
        with closing(source.lines()) as lines:
            while len(self._head) < ROWS_SEARCHED and sum(map(len, self._head)) < _LONGEST_HEAD:
                self._head.append(next(lines, ""))
        sample = "".join(self._head)[:_SAMPLE].replace("\0", "")  # the detector refuses a NUL
        scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, _DIALECTS)
        ranked = sorted(_DIALECTS, key=lambda dialect: -(scores[dialect].Q or 0))
        self._separators = [str(dialect.delimiter) for dialect in ranked]
        """The possible separators, the likeliest first."""

    def usual_decimal_mark(self) -> str:
        return "," if self._separators[0] == ";" else "."

    def names(self, patterns: Sequence[str]) -> list[str]:
        return self._header(patterns).names

    def blocks(self, columns: Sequence[str], progress: OnProgress | None = None) -> Blocks:
        header = self._header(columns)
        with closing(self._source.lines(progress)) as lines:
            for _ in islice(_split(lines, self._separators[0]), header.row):
                pass
            numbers = count(header.row + 1)
            rows = zip(numbers, _split(lines, self._separators[0], strict=True), strict=False)
            try:
                yield from blocks_below(self._source, header, rows, columns, self._labels, "".join)
            except csv.Error as error:
                raise self._source.error(f"check its quotes ({error})", next(numbers) - 1) from None

    def _header(self, patterns: Sequence[str]) -> Header:
        """Finds the header, and prefers the separator that yields the most wanted columns.

        The detector alone can be misled by a title above a short table.
        """
        try:
            heads = {one: list(_split(self._head, one)) for one in self._separators}
        except csv.Error:
            raise self._source.error("it is not CSV, TSV or JSON Lines") from None
        found = {one: find_header(takewhile(_fits, heads[one]), patterns) for one in heads}
        self._separators.sort(key=lambda one: -found[one].found)
        for row, cells in enumerate(heads[self._separators[0]], 1):
            if not _fits(cells):
                raise self._source.error(TOO_WIDE, row)
        return found[self._separators[0]]


def _fits(cells: Sequence[str]) -> bool:
    return len(cells) <= MOST_COLUMNS


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
