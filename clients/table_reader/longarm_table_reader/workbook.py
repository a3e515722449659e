"""Reads Excel and OpenDocument workbooks. Unlike the other formats, they are loaded whole."""

import re
import zipfile
import zlib
from collections.abc import Collection, Sequence
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from longarm_table_reader.errors import listed
from longarm_table_reader.grid import ROWS_SEARCHED, Header, blocks_below, find_header
from longarm_table_reader.layout import Blocks
from longarm_table_reader.source import OnProgress, SourceFile

MOST_CELLS = 20_000_000

_MOST_XML_BYTES = 2**30
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})([0-9]{1,9})"[^>]*(?<!/)>')
_TOO_LARGE = (
    f"a workbook may span at most {MOST_CELLS:,} cells, with the empty ones above and left of its "
    "last, and unpack to 1 GiB; delete any stray cell far from the table, or save it as CSV"
)


class Workbook:
    is_typed = False  # Any cell may hold a number as text.

    def __init__(self, source: SourceFile, labels: Collection[str]) -> None:
        self._source, self._labels = source, labels
        try:
            if _is_too_large(source):
                raise source.error(_TOO_LARGE)
            with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                self._sheets = {
                    name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                    for name in book.sheet_names
                }
        except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            if "limit exceeded" in str(error):
                raise source.error(_TOO_LARGE) from None
            cause = "it is a zip archive, or a workbook that is damaged or has a password"
            raise source.error(f"{cause}; unpack it, or save it again") from None

    def usual_decimal_mark(self) -> str:
        return "."

    def names(self, patterns: Sequence[str]) -> list[str]:
        return self._likeliest(patterns)[0][1].names

    def blocks(self, columns: Sequence[str], progress: OnProgress | None = None) -> Blocks:
        (name, header), *others = fitting = self._likeliest(columns)
        if others and header.found == len(columns):
            cause = f"the sheets {listed(name for name, _ in fitting)} all have these columns"
            raise self._source.error(f"{cause}; save the one that you want by itself")
        sheet = self._sheets[name]
        rows = (list(map(_plain, cells)) for cells in sheet[header.row :])
        numbered = enumerate(rows, header.row + 1)
        blocks = blocks_below(self._source, header, numbered, columns, self._labels, _joined)
        for numbers, block in blocks:
            yield numbers, block
            if progress:
                progress(numbers[-1], len(sheet))

    def _likeliest(self, patterns: Sequence[str]) -> list[tuple[str, Header]]:
        headers = {
            name: find_header((list(map(_plain, row)) for row in rows[:ROWS_SEARCHED]), patterns)
            for name, rows in self._sheets.items()
        }
        most = max(header.found for header in headers.values())
        return [(name, header) for name, header in headers.items() if header.found == most]


def _is_too_large(source: SourceFile) -> bool:
    """Checks the size first, because calamine aborts the process if a sheet does not fit in memory.

    It allocates the whole rectangle up to the last filled cell.
    """
    if not source.signature.startswith(b"PK"):
        return False
    cells = 0
    with zipfile.ZipFile(source.path) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MOST_XML_BYTES:
            return True
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            width = height = 0
            with archive.open(name) as sheet:
                end_of_last = b""
                while piece := sheet.read(1 << 20):
                    if found := _FILLED_CELL.findall(end_of_last + piece):
                        width = max(width, *map(_column_number, {one for one, _ in found}))
                        height = max(height, *(int(row) for _, row in found))
                    end_of_last = piece[-200:]
            cells += width * height
    return cells > MOST_CELLS


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _joined(cells: list[Any]) -> str:
    return "".join(map(str, cells))


def _plain(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return cell if isinstance(cell, int) else str(cell)
