"""What CSV files and workbooks have in common: an optional title, a header, and rows below it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from longarm_table_reader.layout import BLOCK_CHARACTERS, BLOCK_ROWS, Blocks, position
from longarm_table_reader.names import count_fitting
from longarm_table_reader.source import SourceFile
from longarm_table_reader.summary_rows import STARTS_LIKE_A_TOTAL, is_total, refusal

ROWS_SEARCHED = 50
MOST_COLUMNS = 20_000
TOO_WIDE = f"a row may have at most {MOST_COLUMNS:,} cells"


class Header(NamedTuple):
    found: int
    """How many of the wanted columns this row names."""
    row: int
    names: list[str]


def find_header(rows: Iterable[Sequence[Any]], patterns: Sequence[str]) -> Header:
    """The first row that names the most wanted columns. Whatever is above it is a title."""
    headers = []
    for row, cells in enumerate(rows, 1):
        names = [str(cell).strip() for cell in cells]
        while names and not names[-1]:
            names.pop()
        headers.append(Header(count_fitting(patterns, names), row, names))
    return max(
        headers,
        key=lambda one: (one.found, -one.row if one.found else len(one.names)),
        default=Header(0, 0, []),
    )


def blocks_below(
    source: SourceFile,
    header: Header,
    rows: Iterable[tuple[int, list[Any]]],
    columns: Sequence[str],
    labels: Collection[str],
    joined: Callable[[list[Any]], str],
) -> Blocks:
    """Groups the numbered `rows` below the header into blocks, and refuses a final row of totals.

    `joined` turns a row's cells into one text. `labels` are values that are real data even if they
    look like the label of a row of totals.
    """
    places = {column: position(source, column, header.names, header.row) for column in columns}
    width, totals = len(header.names), _LabelledTotals(labels)
    numbers: list[int] = []
    block: list[list[Any]] = []
    size = last = first_lone = 0
    for row, cells in rows:
        if not (text := joined(cells).strip()):
            continue
        if len(cells) != width:
            first_lone = first_lone or (row if len(cells) == 1 else 0)
            cells = _fitted(source, cells, width, row)
        if STARTS_LIKE_A_TOTAL.match(text):
            totals.see(row, cells, last)
        numbers.append(last := row)
        block.append(cells)
        size += len(text) + width
        if size > BLOCK_CHARACTERS or len(block) == BLOCK_ROWS:
            yield numbers, {name: [one[at] for one in block] for name, at in places.items()}
            numbers, block, size = [], [], 0
    if first_lone == last > header.row + 1:
        source.footer = last
    # Raise before yielding the last block. Otherwise the caller would first complain about a cell
    # in the same row, which is less helpful.
    if totals.first and totals.end == last:
        raise source.error(refusal(totals.first[1]), totals.first[0])
    if block:
        yield numbers, {name: [one[at] for one in block] for name, at in places.items()}


def _fitted(source: SourceFile, cells: list[Any], width: int, row: int) -> list[Any]:
    if len(cells) > MOST_COLUMNS:
        raise source.error(TOO_WIDE, row)
    if any(str(cell).strip() for cell in cells[width:]):
        cause = "name that column, or put quotes around a cell that holds the separator"
        raise source.error(f"it has more cells than the header's {width}; {cause}", row)
    return cells[:width] + [""] * (width - len(cells))


class _LabelledTotals:
    """Tracks the latest run of rows with labels such as "Total".

    A label that also occurs in an earlier row is taken to be data.
    """

    def __init__(self, known: Collection[str]) -> None:
        self._data, self._run = set(known), set[str]()
        self.first: tuple[int, str] | None = None
        self.end = 0

    def see(self, row: int, cells: list[Any], previous_row: int) -> None:
        label = next(filter(None, (str(cell).strip() for cell in cells)))
        if not is_total(label):
            return
        if self.end != previous_row or label in self._run:
            self._data |= self._run
            self._run, self.first = set(), None
        if label not in self._data:
            self._run.add(label)
            self.first, self.end = self.first or (row, label), row
