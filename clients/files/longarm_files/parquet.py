"""Parquet, a few rows at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from importlib.util import find_spec
from typing import Any

from longarm_files.errors import TableError
from longarm_files.layout import Records, position
from longarm_files.source import OnProgress, Source

_ROWS_AT_ONCE = 1_024


def require_pyarrow() -> None:
    if find_spec("pyarrow") is None:
        raise TableError("Parquet needs the `parquet` extra; to add it, run: pip install pyarrow")


class Parquet:
    is_typed = True

    def __init__(self, source: Source) -> None:
        require_pyarrow()
        self._source = source

    def usual_decimal_mark(self) -> str:
        return "."

    def names(self, patterns: Sequence[str]) -> list[str]:
        with self._open() as file:
            return list(file.schema_arrow.names)

    def records(self, columns: Sequence[str], progress: OnProgress | None = None) -> Records:
        names, row = self.names(columns), 0
        stored = [names[position(self._source, column, names)] for column in columns]
        with self._open() as file:
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(_ROWS_AT_ONCE, [group], list({*stored}), False):
                    for cells in zip(*(_values(batch[name]) for name in stored), strict=True):
                        row += 1
                        yield row, dict(zip(columns, cells, strict=True))
                    if progress:
                        progress(row, file.metadata.num_rows)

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


def _values(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind.startswith(("timestamp", "time", "duration")):  # Python has no nanoseconds.
        column = column.cast("string")
    values = column.to_pylist(maps_as_pydicts="strict" if "map<" in kind else None)
    if kind == "extension<arrow.json>":
        return [None if text is None else json.loads(text) for text in values]
    return list(map(_plain, values))


def _plain(value: Any) -> Any:
    """As JSON would have it."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if value == value else None
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
