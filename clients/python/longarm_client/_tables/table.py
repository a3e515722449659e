"""What a table provides, whether it is a data frame or one of the command line's files."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeVar

from longarm_client._tables.assignments import Assignments

Frame = TypeVar("Frame")


class Chunk(Protocol):
    """Neighbouring rows."""

    @property
    def rows(self) -> Sequence[int]:
        """The numbers by which errors name them."""

    def cells(self, column: str) -> list[Any]:
        """As they stand, so that 007 stays text. None or "" where one is empty."""

    def numbers(self, column: str) -> list[float | None]:
        """Finite ones, and None for an empty cell."""

    def values(self, column: str) -> list[Any]:
        """With the column's own type, and None for an empty cell."""


class InputTable(ABC):
    @abstractmethod
    def names(self, wanted: Sequence[str]) -> list[str]:
        """Those of all its columns. The `wanted` ones must be there, and are spelled as given."""

    @abstractmethod
    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        """All its rows. Only the `typed` columns are asked for their `values`."""

    @abstractmethod
    def error(self, cause: str, row: int | None = None, column: str | None = None) -> Exception: ...

    @abstractmethod
    def option(self, argument: str) -> str:
        """How this table's user gives one of the SDK's arguments."""


class AssignableTable(InputTable):
    is_written_out = False
    """It is extended while the answers arrive, and once more if their columns change."""

    @abstractmethod
    def extended(self, assignments: Assignments) -> Any:
        """The same table, with these columns added."""


class CellError(ValueError):
    """Of the cell at this place in a chunk's column."""

    def __init__(self, place: int, cause: str) -> None:
        super().__init__(cause)
        self.place = place
