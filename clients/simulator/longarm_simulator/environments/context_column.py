"""One column of a table's context. Its type is known only once every cell has been read."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

from longarm_files import Row, TableError
from longarm_files.errors import quoted

_LARGEST = 1e15
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_NO_NUMBER = frozenset(["na", "n/a", "nan", "null", "none", "?", "-", *_SPREADSHEET_ERRORS])
_INFINITE = frozenset(["inf", "infinity"])


class ContextColumn:
    """Whole numbers, numbers, true and false, nested JSON, or else text as it is spelled."""

    def __init__(self, name: str) -> None:
        self.name = name
        # Each spelling is parsed and kept once; a row holds its position. The first is a blank.
        self._spellings = {"": 0}
        self._values: list[Any] = [None]
        self._rows = array("L")
        self._bad_number: TableError | None = None

    def read(self, row: Row) -> None:
        text = "" if row.is_blank(self.name) else row.text(self.name)
        if text not in self._spellings:
            self._spellings[text] = len(self._values)
            self._values.append(self._parse(row, text))
        self._rows.append(self._spellings[text])

    def cells(self) -> list[Any]:
        """A value for each row, or None where it is missing."""
        values = self._typed()
        return [values[position] for position in self._rows]

    def _parse(self, row: Row, text: str) -> Any:
        if "\0" in text:
            raise row.error(self.name, "text may not hold a NUL")
        if text.lower() in _NO_NUMBER:
            return None
        try:
            value = math.inf if text.lower().lstrip("+-") in _INFINITE else row.value(self.name)
            if type(value) not in (int, float) or abs(value) <= _LARGEST:
                return value
            if text.isdecimal():  # an id, too long to be a number
                return text
            raise row.error(self.name, f"{quoted(text)} is past the largest number, {_LARGEST:g}")
        except TableError as error:
            # It is a mistake only if the column turns out to be of numbers.
            self._bad_number = self._bad_number or error
            return 0.0

    def _typed(self) -> Sequence[Any]:
        types = {type(value) for value in self._values if value is not None}
        if types and types <= {int, float}:
            if self._bad_number:
                raise self._bad_number
            whole = all(value is None or value == int(value) for value in self._values)
            number = int if whole else float
            return [None if value is None else number(value) for value in self._values]
        if types == {bool} or types & {list, dict}:
            return self._values
        return [text or None for text in self._spellings]
