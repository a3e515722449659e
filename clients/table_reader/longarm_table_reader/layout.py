"""The interface that each file format implements."""

from collections.abc import Generator, Sequence
from typing import Any, Protocol

from longarm_table_reader.errors import listed
from longarm_table_reader.names import positions
from longarm_table_reader.source import OnProgress, SourceFile

Blocks = Generator[tuple[Sequence[int], dict[str, list[Any]]], None, None]
"""Runs of consecutive rows: their numbers, and the cells of each wanted column in order."""

BLOCK_ROWS = 1_000
BLOCK_CHARACTERS = 65_000


class Layout(Protocol):
    is_typed: bool
    """Whether the format records if a cell is a number or text."""

    def names(self, patterns: Sequence[str]) -> list[str]:
        """All column names, with "" for an unnamed column. The patterns help to find the header."""

    def blocks(self, columns: Sequence[str], progress: OnProgress | None = None) -> Blocks: ...

    def usual_decimal_mark(self) -> str: ...


def position(source: SourceFile, column: str, names: Sequence[str], row: int | None = None) -> int:
    """A column's index among the `names`. `row` is the header's row number, for error messages."""
    match positions(column, names):
        case [index]:
            return index
        case []:
            raise source.error(f"it has no column {column!r}, only {listed(names)}")
        case several:
            numbers = " and ".join(str(index + 1) for index in several)
            cause = f"columns {numbers} are each named {column!r}; rename all but one"
            raise source.error(cause, row)
