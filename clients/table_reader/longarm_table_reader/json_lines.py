"""JSON Lines: an object on each line, whose keys are the columns."""

import json
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

from longarm_table_reader.errors import listed
from longarm_table_reader.layout import BLOCK_CHARACTERS, BLOCK_ROWS, Blocks
from longarm_table_reader.names import positions
from longarm_table_reader.source import OnProgress, SourceFile


class JsonLines:
    is_typed = True

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._names: dict[str, None] = {}

    def usual_decimal_mark(self) -> str:
        return "."

    def names(self, patterns: Sequence[str]) -> list[str]:
        """The keys of all lines. A different spelling of an earlier key is the same column."""
        names = self._names
        for _, record, _ in () if names else self._objects():
            if not record.keys() <= names.keys():
                absent = [name for name in names if name not in record]
                names |= dict.fromkeys(key for key in record if not positions(key, absent))
        return list(names)

    def blocks(self, columns: Sequence[str], progress: OnProgress | None = None) -> Blocks:
        self._check(columns)
        records: dict[int, dict[str, Any]] = {}
        size = 0
        for row, record, length in self._objects(progress):
            records[row], size = record, size + length
            if size > BLOCK_CHARACTERS or len(records) == BLOCK_ROWS:
                yield list(records), {column: self._cells(records, column) for column in columns}
                records, size = {}, 0
        if records:
            yield list(records), {column: self._cells(records, column) for column in columns}

    def _cells(self, records: dict[int, dict[str, Any]], column: str) -> list[Any]:
        return [
            record[column] if column in record else self._respelled(row, record, column)
            for row, record in records.items()
        ]

    def _check(self, columns: Sequence[str]) -> None:
        """A key may be missing from some lines, but a key that no line has is an error."""
        missing = list(columns)
        first: list[str] = []
        for _, record, _ in self._objects():
            first = first or list(record)
            missing = [column for column in missing if not positions(column, list(record))]
            if not missing:
                return
        raise self._source.error(f"no line has the key {missing[0]!r}; one has {listed(first)}")

    def _objects(
        self, progress: OnProgress | None = None
    ) -> Generator[tuple[int, dict[str, Any], int], None, None]:
        """Yields each line's number, object and length."""
        with closing(self._source.lines(progress)) as lines:
            for row, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", "a value is too large or too deep")
                    raise self._not_an_object(row, cause) from None
                if not isinstance(record, dict):
                    raise self._not_an_object(row, "it is an array or a bare value")
                yield row, record, len(line)

    def _not_an_object(self, row: int, cause: str) -> Exception:
        return self._source.error(f"each line must be one whole JSON object ({cause})", row)

    def _respelled(self, row: int, record: dict[str, Any], column: str) -> Any:
        keys = list(record)
        matches = [keys[index] for index in positions(column, keys)]
        if len(matches) > 1:
            raise self._source.error(f"it could be any of {listed(matches)}", row, column)
        return record[matches[0]] if matches else None
