"""Rows of cells, as CSV and workbooks have them: a title, a header, and the rows below it."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from longarm_files.errors import quoted
from longarm_files.layout import Records, position
from longarm_files.names import count_fitting
from longarm_files.source import Source

ROWS_SEARCHED = 50

_TOTALS = frozenset(["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal"])


class Header(NamedTuple):
    found: int
    """How many of the wanted columns it names."""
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


def records_below(
    source: Source,
    header: Header,
    rows: Iterable[list[Any]],
    columns: Sequence[str],
    labels: Collection[str],
) -> Records:
    """`labels` are known to be data, even where they look like the label of a row of totals."""
    places = {column: position(source, column, header.names, header.row) for column in columns}
    width = len(header.names)
    totals: list[tuple[int, str]] = []
    last = 0
    for row, cells in enumerate(rows, header.row + 1):
        if not (label := next(filter(None, (str(cell).strip() for cell in cells)), None)):
            continue
        if any(str(cell).strip() for cell in cells[width:]):
            cause = "name that column, or put quotes around a cell that holds the separator"
            raise source.error(f"it has more cells than the header's {width}; {cause}", row)
        if label.casefold().rstrip(":") in _TOTALS and label not in labels:
            totals[1:] = [(row, label)]
        cells += [""] * (width - len(cells))
        last = row
        yield row, {column: cells[index] for column, index in places.items()}
    if totals and totals[0][0] == last:
        cause = f"{quoted(totals[0][1])} looks like a row of totals; delete it, or move it up"
        raise source.error(f"{cause} if it is data", last)
