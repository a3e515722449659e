"""The formats that `assign` writes."""

import csv
import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from longarm.cli.errors import CommandError
from longarm.cli.tables.file_table import true_text
from longarm.history.exports.cells import guarded
from longarm_client._tables.assignments import Assignments, ColumnKind, as_cell_text
from longarm_table_reader import File
from longarm_table_reader.delimited import Delimited
from longarm_table_reader.parquet import Parquet, require_pyarrow
from longarm_table_reader.workbook import Workbook

_NUMBER = re.compile(r"[+-][0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?")
_MAY_BE_FORMULA = re.compile(r"\0[\s'=+\-@＝＋－＠]")
_GROUP_ROWS, _GROUP_BYTES = 50_000, 16_000_000
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384

Columns = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Original:
    """The table that was assigned."""

    file: File
    names: list[str]

    def blocks(self) -> Iterator[Columns]:
        for _, block in self.file.layout.blocks(self.names):
            columns = [true_text(self.file, cells) for cells in block.values()]
            if isinstance(self.file.layout, Workbook):
                columns = [[None if one == "" else one for one in cells] for cells in columns]
            yield columns

    def kinds(self) -> list[ColumnKind]:
        """Each column's type. CSV holds only text, and other formats are read once more to find
        out.
        """
        if isinstance(self.file.layout, Delimited):
            return [ColumnKind(str) for _ in self.names]
        kinds = [ColumnKind() for _ in self.names]
        for columns in self.blocks():
            for kind, cells in zip(kinds, columns, strict=True):
                kind.see(cells)
        return kinds


@dataclass(frozen=True)
class Format:
    write: Callable[[Original, Assignments, IO[bytes]], None]
    is_packed: bool = False
    most_rows: int | None = None

    def save(self, original: Original, assignments: Assignments, path: Path) -> None:
        with gzip.open(path, "wb", 6) if self.is_packed else path.open("wb") as file:
            self.write(original, assignments, cast(IO[bytes], file))


def format_of(path: Path) -> Format:
    name = path.name.lower()
    is_packed = name.endswith(".gz")
    match Path(name.removesuffix(".gz")).suffix:
        case ".csv":
            return Format(_write_csv, is_packed)
        case ".tsv":
            return Format(_write_tsv, is_packed)
        case ".jsonl" | ".ndjson":
            return Format(_write_json_lines, is_packed)
        case ".parquet" if not is_packed:
            require_pyarrow()
            return Format(_write_parquet)
        case ".xlsx" if not is_packed:
            return Format(_write_workbook, most_rows=_SHEET_ROWS)
    endings = ".parquet or .xlsx, or in .csv, .tsv or .jsonl with or without .gz"
    raise CommandError(f"--output: its name must end in {endings}")


def _extended(original: Original, assignments: Assignments) -> tuple[list[str], Iterator[Columns]]:
    blocks = ([*own, *assignments.take(len(own[0]))] for own in original.blocks())
    return [*original.names, *assignments.start_reading()], blocks


def _write_csv(
    original: Original, assignments: Assignments, file: IO[bytes], separator: str = ","
) -> None:
    names, blocks = _extended(original, assignments)
    for columns in chain([[[name] for name in names]], blocks):
        text = io.StringIO()
        # Quotes keep a semicolon in users' text from starting a cell where that is the separator.
        writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(zip(*map(_csv_cells, columns), strict=True))
        file.write(text.getvalue().encode())


def _write_tsv(original: Original, assignments: Assignments, file: IO[bytes]) -> None:
    _write_csv(original, assignments, file, "\t")


def _csv_cells(values: Sequence[Any]) -> Sequence[Any]:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        return values
    if kinds == {bool}:
        return [None if one is None else "true" if one else "false" for one in values]
    if kinds == {str} and not _MAY_BE_FORMULA.search("\0" + "\0".join(filter(None, values))):
        return values
    return list(map(_csv_cell, values))


def _csv_cell(value: Any) -> Any:
    if value is None or type(value) in (int, float):
        return value
    text = as_cell_text(value)
    return text if _NUMBER.fullmatch(text) else guarded(text)


def _write_json_lines(original: Original, assignments: Assignments, file: IO[bytes]) -> None:
    names, blocks = _extended(original, assignments)
    encode = msgspec.json.Encoder().encode_lines
    for columns in blocks:
        file.write(encode(dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)))


def _write_workbook(original: Original, assignments: Assignments, file: IO[bytes]) -> None:
    import xlsxwriter

    names, blocks = _extended(original, assignments)
    lines = chain([names], (row for columns in blocks for row in zip(*columns, strict=True)))
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(lines):
            for column, cell in enumerate(cells):
                # A sheet's numbers have only 15 digits, and `write` could take text for a formula.
                if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 1e15):
                    failed = sheet.write(row, column, cell)
                else:
                    failed = cell not in (None, "") and sheet.write_string(
                        row, column, as_cell_text(cell)
                    )
                if failed:
                    raise CommandError(
                        f"row {row + 1} does not fit into a workbook, which takes "
                        f"{_SHEET_COLUMNS:,} cells of 32,767 characters; choose another --output"
                    )


def _write_parquet(original: Original, assignments: Assignments, file: IO[bytes]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}

    def fields(names: Iterable[str], kinds: Iterable[ColumnKind]) -> list[Any]:
        return [pa.field(name, types[kind.type]) for name, kind in zip(names, kinds, strict=True)]

    def arrays(columns: Columns, kinds: Iterable[ColumnKind]) -> list[Any]:
        pairs = zip(columns, kinds, strict=True)
        return [pa.array(kind.converted(values), types[kind.type]) for values, kind in pairs]

    if isinstance(layout := original.file.layout, Parquet):
        own_fields = list(layout.arrow_schema())
        blocks = (batch.columns for batch in layout.arrow_batches())
    else:
        own_fields = fields(original.names, own_kinds := original.kinds())
        blocks = (arrays(columns, own_kinds) for columns in original.blocks())
    kinds = assignments.start_reading()
    schema = pa.schema([*own_fields, *fields(kinds, kinds.values())])
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        group: list[Any] = []
        size = count = 0
        for own in blocks:
            added = arrays(assignments.take(len(own[0])), kinds.values())
            group.append(batch := pa.record_batch([*own, *added], schema=schema))
            size, count = size + batch.nbytes, count + len(batch)
            if size > _GROUP_BYTES or count >= _GROUP_ROWS:
                writer.write_table(pa.Table.from_batches(group))
                group, size, count = [], 0, 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
