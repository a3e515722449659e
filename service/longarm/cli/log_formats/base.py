"""What each format of a history file provides."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import ValidationError

from longarm.common.values import explain
from longarm.experiments.settings import Objective
from longarm.history.imports.model import ImportedRow
from longarm_table_reader import File, FileRow


@dataclass(frozen=True)
class Columns:
    """The columns that the user named on the command line."""

    arm: str | None = None
    reward: str | None = None
    loss: str | None = None
    probability: str | None = None
    context: Sequence[str] = ()
    trials: str | None = None
    choices: Sequence[str] = ()

    def names(self) -> list[str]:
        single = self.arm, self.reward, self.loss, self.probability, self.trials
        return [*filter(None, single), *self.context, *self.choices]


class HistoryRecord(NamedTuple):
    row: FileRow
    decision: ImportedRow
    was_imported: bool = False


class HistoryFile(ABC):
    """A file of past decisions, read as the rows of an import. Each format has a subclass."""

    objective: Objective
    has_probabilities = True

    def __init__(self, file: File, columns: Columns) -> None:
        self.file, self.columns = file, columns
        self.left_out: Counter[str] = Counter()
        self._place = -1

    @abstractmethod
    def records(self) -> Iterator[HistoryRecord]: ...

    def column_of(self, field: str) -> str | None:
        """The column that a field of `ImportedRow` was read from, if there is just one."""
        return None

    def _next_place(self, row: FileRow) -> int:
        self._place = max(self._place + 1, row.position)
        return self._place

    def _checked(self, row: FileRow, fields: Mapping[str, Any]) -> ImportedRow:
        try:
            return ImportedRow.model_validate(fields)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            column = self.column_of(str(first["loc"][0])) if first["loc"] else None
            first["loc"] = first["loc"][bool(column) :]
            raise row.error(column, explain([first])) from None
