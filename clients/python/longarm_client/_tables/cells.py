"""Checks a column's cells, so that a bad cell is reported before anything is sent."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from longarm_client._errors import InvalidRequestError
from longarm_client._tables.table import CellError, Chunk, InputTable
from longarm_client._values import LARGEST_NUMBER, as_context, as_text, encode

_LONGEST_ID = 256
_LARGEST_VALUE_BYTES = 1_000_000
_ROUNDED_ID = re.compile(r"^[0-9](?:[.,][0-9]+)?E\+[0-9]{2}$", re.MULTILINE)
_UNSENDABLE = re.compile("[\0\ud800-\udfff]")


@contextmanager
def naming_cells(table: InputTable, chunk: Chunk, column: str) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        raise table.error(str(error), chunk.rows[error.place], column) from None


def shown(cell: Any) -> str:
    text = repr(cell)
    return text if len(text) <= 60 else text[:57] + "..."


def read_ids(cells: Sequence[Any]) -> list[str]:
    """Returns the ids as text, with "" for an empty cell."""
    kinds = set(map(type, cells))
    if kinds <= {str, int}:
        ids = list(map(str.strip, map(str, cells)))
        text = "".join(ids)
        if text.isprintable() and "E+" not in text and max(map(len, ids)) <= _LONGEST_ID:
            return ids
    return [_id(place, cell) for place, cell in enumerate(cells)]


def _id(place: int, cell: Any) -> str:
    # pandas makes floats of a column of integers that has a gap.
    is_exact = isinstance(cell, Decimal) or (isinstance(cell, float) and abs(cell) < LARGEST_NUMBER)
    text = "" if cell is None else as_text(int(cell) if is_exact and cell % 1 == 0 else cell)
    if isinstance(text, float) or (isinstance(text, str) and _ROUNDED_ID.match(text)):
        raise CellError(
            place, f"{shown(cell)} is not an id, or has been rounded; store the ids as text"
        )
    if not isinstance(text, str):
        raise CellError(place, f"{shown(cell)} is not an id: it must be text or an integer")
    if len(text := text.strip()) > _LONGEST_ID:
        raise CellError(place, f"an id may have at most {_LONGEST_ID} characters")
    _check_text(place, text)
    return text


def check_filled(cells: Sequence[Any], empty: object, remedy: str = "") -> None:
    if empty in cells:
        raise CellError(cells.index(empty), f"it is empty{remedy}")


def check_outcomes(numbers: Sequence[float | None], bounds: Sequence[float] | None) -> None:
    low, high = bounds or (-LARGEST_NUMBER, LARGEST_NUMBER)
    for place, number in enumerate(numbers):
        if number is not None and not low <= number <= high:
            whose = "the experiment's bounds" if bounds else "the limits"
            raise CellError(place, f"{number:g} is outside {whose}, {low:g} to {high:g}")


def read_context(values: list[Any]) -> list[Any]:
    """Returns a context column's cells as JSON values."""
    kinds = set(map(type, values)) - {type(None), bool}
    if kinds <= {int, float}:
        if all(abs(one) <= LARGEST_NUMBER for one in values if one):
            return values
    elif kinds == {str}:
        text = "".join(map(str, values))
        if text.isprintable() and len(text) < _LARGEST_VALUE_BYTES / 12:  # 12 bytes for an emoji
            return values
    return [_context_value(place, value) for place, value in enumerate(values)]


def _context_value(place: int, value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return None
    try:
        value = as_context({"value": value})["value"]
    except InvalidRequestError as error:
        raise CellError(place, error.detail.partition(": ")[2]) from None
    if len(encode(value)) > _LARGEST_VALUE_BYTES:
        raise CellError(place, f"a cell may hold at most {_LARGEST_VALUE_BYTES:,} bytes")
    _check_text(place, value)
    return value


def _check_text(place: int, value: Any) -> None:
    if isinstance(value, str) and _UNSENDABLE.search(value):
        raise CellError(place, "text may not hold a NUL or half of a surrogate pair")
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_text(place, item)
