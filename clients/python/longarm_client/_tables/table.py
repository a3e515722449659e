"""The interface of a table, whether it is a data frame or a file given on the command line."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeVar

from longarm_client._tables.assignments import Assignments

Frame = TypeVar("Frame")


class Chunk(Protocol):
    """A run of consecutive rows."""

    @property
    def rows(self) -> Sequence[int]:
        """The rows' numbers, as error messages give them."""

    def cells(self, column: str) -> list[Any]:
        """The unconverted cells, so that 007 stays text. An empty cell is None or ""."""

    def numbers(self, column: str) -> list[float | None]:
        """The cells as finite numbers, with None for an empty cell."""

    def values(self, column: str) -> list[Any]:
        """The cells converted to the column's type, with None for an empty cell."""


class InputTable(ABC):
    @abstractmethod
    def names(self, wanted: Sequence[str]) -> list[str]:
        """All column names. The `wanted` columns must exist, and keep the caller's spelling."""

    @abstractmethod
    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        """Yields all rows. The caller may ask for the `values` of the `typed` columns only."""

    @abstractmethod
    def error(self, cause: str, row: int | None = None, column: str | None = None) -> Exception: ...

    @abstractmethod
    def option(self, argument: str) -> str:
        """How the user spells one of the SDK's arguments, such as `--skip-empty` for a file."""


class AssignableTable(InputTable):
    is_written_out = False
    """If true, `extended` runs while the answers arrive, and again if they change the columns."""

    @abstractmethod
    def extended(self, assignments: Assignments) -> Any:
        """The same table, with these columns added."""


class CellError(ValueError):
    """An error in one cell. `place` is the cell's index in its chunk."""

    def __init__(self, place: int, cause: str) -> None:
        super().__init__(cause)
        self.place = place
