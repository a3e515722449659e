"""Excel and OpenDocument workbooks. Unlike the other formats, one is held in memory whole."""

from collections.abc import Collection, Sequence
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from longarm_files.errors import listed
from longarm_files.grid import ROWS_SEARCHED, Header, find_header, records_below
from longarm_files.layout import Records
from longarm_files.source import OnProgress, Source


class Workbook:
    is_typed = False  # Any cell may hold a number as text.

    def __init__(self, source: Source, labels: Collection[str]) -> None:
        self._source, self._labels = source, labels
        try:
            with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                self._sheets = {
                    name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                    for name in book.sheet_names
                }
        except CalamineError:
            cause = "it is a zip archive, or a workbook that is damaged or has a password"
            raise source.error(f"{cause}; unpack it, or save it again") from None

    def usual_decimal_mark(self) -> str:
        return "."

    def names(self, patterns: Sequence[str]) -> list[str]:
        return [name for name in self._likeliest(patterns)[0][1].names if name]

    def records(self, columns: Sequence[str], progress: OnProgress | None = None) -> Records:
        (name, header), *others = fitting = self._likeliest(columns)
        if others and header.found == len(columns):
            cause = f"the sheets {listed(name for name, _ in fitting)} all have these columns"
            raise self._source.error(f"{cause}; save the one that you want by itself")
        rows = (list(map(_plain, cells)) for cells in self._sheets[name][header.row :])
        return records_below(self._source, header, rows, columns, self._labels)

    def _likeliest(self, patterns: Sequence[str]) -> list[tuple[str, Header]]:
        headers = {
            name: find_header((list(map(_plain, row)) for row in rows[:ROWS_SEARCHED]), patterns)
            for name, rows in self._sheets.items()
        }
        most = max(header.found for header in headers.values())
        return [(name, header) for name, header in headers.items() if header.found == most]


def _plain(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    return cell if isinstance(cell, int) else str(cell)
