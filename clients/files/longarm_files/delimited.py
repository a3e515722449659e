"""CSV and TSV: finds the separator and the header, and then yields the rows below it."""

import csv
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from longarm_files.errors import listed, quoted
from longarm_files.names import count_present, matching, positions
from longarm_files.source import OnProgress, Source

_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 50
_TOTALS = frozenset(["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal"])


@dataclass(frozen=True)
class _Header:
    separator: str
    row: int
    names: list[str]


class Delimited:
    def __init__(self, source: Source, columns: Sequence[str]) -> None:
        self._source = source
        self._header = _likeliest_header(source, lambda names: count_present(columns, names))
        self._positions = {column: self._position(column) for column in columns}
        self.usual_decimal_mark = "," if self._header.separator == ";" else "."

    @staticmethod
    def names(source: Source, patterns: Sequence[str]) -> list[str]:
        header = _likeliest_header(
            source, lambda names: sum(len(matching(pattern, names)) for pattern in patterns)
        )
        return [name.strip() for name in header.names if name.strip()]

    def records(
        self, progress: OnProgress | None = None
    ) -> Generator[tuple[int, dict[str, Any]], None, None]:
        """Each row's number, as a spreadsheet counts, and its cells in the wanted columns."""
        width = len(self._header.names)
        totals: tuple[int, str] | None = None
        totals_seen = last = 0
        with closing(self._source.lines(progress)) as lines:
            for row, cells in self._rows(lines):
                label = next((cell.strip() for cell in cells if cell.strip()), None)
                if label is None:
                    continue
                if any(cell.strip() for cell in cells[width:]):
                    cause = f"it has more cells than the header's {width}; put quotes around "
                    raise self._source.error(
                        f"{cause}one that holds {self._header.separator!r}", row
                    )
                if label.casefold().rstrip(":") in _TOTALS:
                    totals, totals_seen = (row, label), totals_seen + 1
                cells += [""] * (width - len(cells))
                last = row
                yield row, {column: cells[index] for column, index in self._positions.items()}
        if totals and totals_seen == 1 and totals[0] == last:
            cause = f"{quoted(totals[1])} looks like a row of totals; delete it, or move it up"
            raise self._source.error(f"{cause} if it is data", last)

    def _rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        row = self._header.row
        for _ in islice(_split(lines, self._header.separator), row):
            pass
        try:
            for cells in _split(lines, self._header.separator, strict=True):
                row += 1
                yield row, cells
        except csv.Error as error:
            raise self._source.error(f"check its quotes ({error})", row + 1) from None

    def _position(self, column: str) -> int:
        names = self._header.names
        match positions(column, names):
            case [index]:
                return index
            case []:
                raise self._source.error(f"it has no column {column!r}, only {listed(names)}")
            case several:
                numbers = " and ".join(str(index + 1) for index in several)
                cause = f"columns {numbers} are each named {column!r}; rename all but one"
                raise self._source.error(cause, self._header.row)


def _likeliest_header(source: Source, wanted: Callable[[list[str]], int]) -> _Header:
    """The first row that names the most wanted columns. Whatever is above it is a title."""
    with closing(source.lines()) as lines:
        head = list(islice(lines, _LINES_SEARCHED))
    candidates = []
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            for row, names in enumerate(_split(head, separator), 1):
                while names and not names[-1].strip():
                    names.pop()
                candidates.append(_Header(separator, row, names))
    if not candidates:
        raise source.error("it is not CSV, TSV or JSON Lines")

    def fitness(header: _Header) -> tuple[int, int, int]:
        found = wanted(header.names)
        return found, -header.row if found else 0, len(header.names)

    return max(candidates, key=fitness)


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
