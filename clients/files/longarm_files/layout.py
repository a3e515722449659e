"""What each format provides."""

from collections.abc import Generator, Sequence
from typing import Any, Protocol

from longarm_files.errors import listed
from longarm_files.names import positions
from longarm_files.source import OnProgress, Source

Records = Generator[tuple[int, dict[str, Any]], None, None]
"""Each row's number, and its cells in the wanted columns."""


class Layout(Protocol):
    is_typed: bool
    """Its cells say whether they are numbers or text."""

    def names(self, patterns: Sequence[str]) -> list[str]:
        """Those of all its columns. The patterns help to find the header."""

    def records(self, columns: Sequence[str], progress: OnProgress | None = None) -> Records: ...

    def usual_decimal_mark(self) -> str: ...


def position(source: Source, column: str, names: Sequence[str], row: int | None = None) -> int:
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
