"""Reads Parquet files, a block of rows at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from importlib.util import find_spec
from typing import Any

from longarm_table_reader.errors import TableError
from longarm_table_reader.layout import BLOCK_ROWS, Blocks, position
from longarm_table_reader.source import OnProgress, SourceFile

_TIMES = "timestamp[", "time32[", "time64[", "duration["


def require_pyarrow() -> None:
    if find_spec("pyarrow") is None:
        raise TableError("Parquet needs the `parquet` extra; to add it, run: pip install pyarrow")


class Parquet:
    is_typed = True

    def __init__(self, source: SourceFile) -> None:
        require_pyarrow()
        self._source = source

    def usual_decimal_mark(self) -> str:
        return "."

    def names(self, patterns: Sequence[str]) -> list[str]:
        with self._open() as file:
            return list(file.schema_arrow.names)

    def blocks(self, columns: Sequence[str], progress: OnProgress | None = None) -> Blocks:
        names, row = self.names(columns), 1
        stored = {column: names[position(self._source, column, names)] for column in columns}
        with self._open() as file:
            for batch in _batches(file, list({*stored.values()}), progress):
                cells = {column: _values(batch[name]) for column, name in stored.items()}
                yield range(row, row := row + len(batch)), cells

    def arrow_batches(self) -> Iterator[Any]:
        """Every column, with the type that it is stored in."""
        with self._open() as file:
            yield from _batches(file, None, None)

    def arrow_schema(self) -> Any:
        with self._open() as file:
            return file.schema_arrow

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from pyarrow import ArrowException, parquet

        options = {"buffer_size": 1 << 16, "pre_buffer": False, "arrow_extensions_enabled": True}
        try:
            with parquet.ParquetFile(self._source.path, **options) as file:
                yield file
        except TableError:
            raise
        except (ArrowException, OSError, ValueError, KeyError) as error:
            raise self._source.error(f"it cannot be read as Parquet ({error})") from None


def _batches(file: Any, columns: list[str] | None, progress: OnProgress | None) -> Iterator[Any]:
    done = 0
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(BLOCK_ROWS, [group], columns, False):
            yield batch
            if progress:
                progress(done := done + len(batch), file.metadata.num_rows)


def _values(column: Any) -> list[Any]:
    kind = str(column.type)
    if any(word in kind for word in _TIMES):
        column = column.cast(_with_times_as_text(column.type))
    values: list[Any] = column.to_pylist(maps_as_pydicts="strict" if "map<" in kind else None)
    if kind == "extension<arrow.json>":
        return [None if text is None else json.loads(text) for text in values]
    is_plain = set(map(type, values)) <= {str, int, bool, type(None)}
    return values if is_plain else list(map(_plain, values))


def _with_times_as_text(kind: Any) -> Any:
    """The same Arrow type with its times as text, since Python's times cannot hold nanoseconds."""
    import pyarrow as pa

    def converted(field: Any) -> Any:
        return field.with_type(_with_times_as_text(field.type))

    if pa.types.is_struct(kind):
        return pa.struct(map(converted, kind))
    if pa.types.is_map(kind):
        return pa.map_(converted(kind.key_field), converted(kind.item_field))
    if hasattr(kind, "value_field"):
        return pa.large_list(converted(kind.value_field))
    return pa.string() if str(kind).startswith(_TIMES) else kind


def _plain(value: Any) -> Any:
    """Converts a value to the nearest JSON value."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0:
        return int(value)  # warehouses store integers this way, and a float would round them
    if isinstance(value, float | Decimal):
        return float(value) if value == value else None
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
