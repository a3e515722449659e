"""Presents a file through the interface of the SDK's `Table`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from longarm.history.exports.cells import unguarded
from longarm_client._tables.table import InputTable
from longarm_table_reader import ColumnBatch, File, TableError
from longarm_table_reader.delimited import Delimited
from longarm_table_reader.layout import position


def true_text(file: File, cells: list[Any]) -> list[Any]:
    """Remove the apostrophes that `assign` adds to keep a spreadsheet from running a cell."""
    texts = cells if isinstance(file.layout, Delimited) else map(str, cells)
    if file.layout.is_typed or "'" not in "".join(texts):
        return cells
    return [unguarded(cell) if isinstance(cell, str) else cell for cell in cells]


@dataclass(frozen=True)
class FileChunk:
    batch: ColumnBatch
    file: File

    @property
    def rows(self) -> Sequence[int]:
        return self.batch.rows

    def cells(self, column: str) -> list[Any]:
        return true_text(self.file, self.batch.cells(column))

    def numbers(self, column: str) -> list[float | None]:
        return self.batch.numbers(column)

    def values(self, column: str) -> list[Any]:
        return self.batch.values(column)


class FileTable(InputTable):
    def __init__(self, file: File) -> None:
        self.file = file

    def names(self, wanted: Sequence[str]) -> list[str]:
        names = self.file.columns(wanted)
        spellings = {position(self.file.source, column, names): column for column in wanted}
        return [spellings.get(at, name) for at, name in enumerate(names)]

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[FileChunk]:
        for batch in self.file.batches(columns, typed):
            yield FileChunk(batch, self.file)

    def error(self, cause: str, row: int | None = None, column: str | None = None) -> TableError:
        return self.file.source.error(cause, row, column)

    def option(self, argument: str) -> str:
        return "--" + argument.replace("_", "-")
