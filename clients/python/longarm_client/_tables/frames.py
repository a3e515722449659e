"""pandas, Polars and Arrow tables, through Narwhals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from longarm_client._errors import InvalidRequestError, invalid
from longarm_client._tables.assignments import Assignments
from longarm_client._tables.cells import shown
from longarm_client._tables.table import AssignableTable, Chunk, InputTable

_CHUNK_ROWS = 10_000


class FrameTable(AssignableTable):
    def __init__(self, frame: Any) -> None:
        try:
            import narwhals
        except ImportError:
            raise ImportError(
                "a data frame needs the `tables` extra; to add it, run: pip install narwhals"
            ) from None
        try:
            self._frame = narwhals.from_native(frame, eager_only=True)
        except TypeError:
            kind = type(frame).__name__
            raise invalid(f"give a pandas, Polars or Arrow table in memory, not a {kind}") from None
        except narwhals.exceptions.DuplicateError:
            raise invalid("two of the table's columns have the same name") from None

    def names(self, wanted: Sequence[str]) -> list[str]:
        names = self._frame.columns
        for column in wanted:
            if column not in names:
                raise invalid(f"the table has no column {column!r}, only {shown(names)}")
        return [name for name in names if isinstance(name, str)]

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        rows = range(len(self._frame))
        for start in rows[::_CHUNK_ROWS]:
            part = slice(start, start + _CHUNK_ROWS)
            yield _FrameChunk(self, self._frame[part], rows[part])

    def extended(self, assignments: Assignments) -> Any:
        import narwhals

        kinds, backend = assignments.start_reading().items(), self._frame.implementation
        added = [
            narwhals.new_series(name, list(kind.converted(values)), backend=backend)
            for (name, kind), values in zip(kinds, assignments.take(len(self._frame)), strict=True)
        ]
        return self._frame.with_columns(added).to_native()

    def error(
        self, cause: str, row: int | None = None, column: str | None = None
    ) -> InvalidRequestError:
        place = [
            "the table",
            None if row is None else f"row {row}",
            column and f"column {column!r}",
        ]
        return invalid(f"{', '.join(filter(None, place))}: {cause}")

    def option(self, argument: str) -> str:
        return f"`{argument}`"


@dataclass(frozen=True)
class _FrameChunk:
    table: InputTable
    frame: Any
    rows: Sequence[int]

    def cells(self, column: str) -> list[Any]:
        series = self.frame.get_column(column)
        pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
        return [
            None if is_null or (type(one) is float and one != one) else one
            for one, is_null in pairs
        ]

    def values(self, column: str) -> list[Any]:
        return [None if type(one) is str and not one.strip() else one for one in self.cells(column)]

    def numbers(self, column: str) -> list[float | None]:
        numbers: list[float | None] = []
        for row, value in zip(self.rows, self.values(column), strict=True):
            try:
                numbers.append(number := None if value is None else float(value))
            except (TypeError, ValueError, OverflowError):
                number = math.nan
            if number is not None and not math.isfinite(number):
                raise self.table.error(f"{shown(value)} is not a finite number", row, column)
        return numbers
