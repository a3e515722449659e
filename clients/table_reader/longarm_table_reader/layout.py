"""What each format provides."""

from collections.abc import Generator, Sequence
from typing import Any, Protocol

from longarm_table_reader.errors import listed
from longarm_table_reader.names import positions
from longarm_table_reader.source import OnProgress, SourceFile

Blocks = Generator[tuple[Sequence[int], dict[str, list[Any]]], None, None]
"""Neighbouring rows: their numbers, and the cells of each wanted column, in the order asked."""

BLOCK_ROWS = 1_000
BLOCK_CHARACTERS = 65_000


class Layout(Protocol):
    is_typed: bool
    """Its cells say whether they are numbers or text."""

    def names(self, patterns: Sequence[str]) -> list[str]:
        """Of all its columns, or "" for one with none. The patterns help to find the header."""

    def blocks(self, columns: Sequence[str], progress: OnProgress | None = None) -> Blocks: ...

    def usual_decimal_mark(self) -> str: ...


def position(source: SourceFile, column: str, names: Sequence[str], row: int | None = None) -> int:
    """Where a column stands in the header, which is in that row."""
    match positions(column, names):
        case [index]:
            return index
        case []:
            raise source.error(f"it has no column {column!r}, only {listed(names)}")
        case several:
            numbers = " and ".join(str(index + 1) for index in several)
            cause = f"columns {numbers} are each named {column!r}; rename all but one"
            raise source.error(cause, row)
