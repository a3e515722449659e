"""JSON Lines: an object on each line, whose keys are the columns."""

import json
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

from longarm_files.errors import listed
from longarm_files.names import positions
from longarm_files.source import OnProgress, Source


class JsonLines:
    usual_decimal_mark = "."

    def __init__(self, source: Source, columns: Sequence[str]) -> None:
        self._source = source
        self._columns = columns
        self._check_columns()

    @classmethod
    def names(cls, source: Source, patterns: Sequence[str]) -> list[str]:
        """Every line's keys. One that respells a key of an earlier line is the same column."""
        names: dict[str, None] = {}
        for _, record in cls(source, ())._objects():
            if new := [key for key in record if key not in names]:
                absent = [name for name in names if name not in record]
                names |= dict.fromkeys(key for key in new if not positions(key, absent))
        return list(names)

    def records(
        self, progress: OnProgress | None = None
    ) -> Generator[tuple[int, dict[str, Any]], None, None]:
        """Each line's number, and its values in the wanted columns."""
        for row, record in self._objects(progress):
            yield row, {column: self._value(row, record, column) for column in self._columns}

    def _check_columns(self) -> None:
        """A key may be left out of some lines, but one that is in none is a mistake."""
        missing = list(self._columns)
        first: list[str] = []
        for _, record in self._objects():
            first = first or list(record)
            missing = [column for column in missing if not positions(column, list(record))]
            if not missing:
                return
        raise self._source.error(f"no line has the key {missing[0]!r}; one has {listed(first)}")

    def _objects(
        self, progress: OnProgress | None = None
    ) -> Generator[tuple[int, dict[str, Any]], None, None]:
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
                yield row, record

    def _not_an_object(self, row: int, cause: str) -> Exception:
        return self._source.error(f"each line must be one whole JSON object ({cause})", row)

    def _value(self, row: int, record: dict[str, Any], column: str) -> Any:
        if column in record:
            return record[column]
        keys = list(record)
        matches = [keys[index] for index in positions(column, keys)]
        if len(matches) > 1:
            raise self._source.error(f"it could be any of {listed(matches)}", row, column)
        return record[matches[0]] if matches else None
