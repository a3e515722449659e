"""Any table, whose columns the user names."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from longarm.cli.errors import CommandError
from longarm.cli.log_formats.base import Columns, HistoryFile, HistoryRecord
from longarm.common.values import MAX_NUMBER, check_json, ids_as_text
from longarm_table_reader import File, FileRow
from longarm_table_reader.names import positions
from longarm_table_reader.summary_rows import without_sums
from longarm_table_reader.totals import TrialTotals


class TableHistory(HistoryFile):
    def __init__(self, file: File, columns: Columns, names: list[str]) -> None:
        super().__init__(file, columns)
        outcome = columns.reward or columns.loss
        if not columns.arm:
            raise CommandError("name its columns: give --arm, and --reward or --loss")
        if not outcome or (columns.reward and columns.loss):
            raise CommandError("name the outcome's column with one of --reward and --loss")
        self._arm, self._outcome = columns.arm, outcome
        self.objective = "reward" if columns.reward else "loss"
        self.has_probabilities = columns.probability is not None
        self._fixed = _fixed_probability(columns.probability, names)
        self._wanted = [
            n for n in columns.names() if not (self._fixed and n == columns.probability)
        ]
        self.totals = None
        if columns.trials:
            self.totals = TrialTotals.of(file, self._rows(), columns.trials, outcome)

    def records(self) -> Iterator[HistoryRecord]:
        for row in self._rows():
            fields = {"arm": row.text(self._arm), "context": self._context(row) or None}
            for outcome in self.totals.outcomes(row) if self.totals else [self._result(row)]:
                own = {"row": self._next_place(row), "outcome": outcome}
                yield HistoryRecord(row, self._checked(row, fields | own | self._probability(row)))

    def column_of(self, field: str) -> str | None:
        return {"arm": self._arm, "outcome": self._outcome}.get(field)

    def _rows(self) -> Iterator[FileRow]:
        rows = self.file.rows(self._wanted, [self._outcome])
        summed = [*filter(None, [self.columns.trials]), self._outcome]
        return without_sums(rows, self._arm, summed, self.file.labels)

    def _result(self, row: FileRow) -> float:
        outcome = row.number(self._outcome)
        if abs(outcome) > MAX_NUMBER:
            raise row.error(self._outcome, f"it may be at most {MAX_NUMBER:.0e} in size")
        return outcome

    def _probability(self, row: FileRow) -> dict[str, float | None]:
        column = self.columns.probability
        if self._fixed or not column:
            return {"probability": self._fixed}
        if not 0 < (probability := row.number(column)) <= 1:
            raise row.error(column, f"{probability:g} is not above 0 and at most 1")
        return {"probability": probability}

    def _context(self, row: FileRow) -> dict[str, Any]:
        context: dict[str, Any] = {}
        for column in self.columns.context:
            value = ids_as_text(row.value(column))
            try:
                check_json(value, depth=2, largest=MAX_NUMBER)
            except ValueError as error:
                raise row.error(column, str(error)) from None
            if column == "context" and isinstance(value, dict):
                context |= value
            elif value is not None:
                context[column] = value
        return context


def _fixed_probability(given: str | None, names: list[str]) -> float | None:
    if given is None or positions(given, names):
        return None
    try:
        number = float(Fraction(given) if "/" in given else given)
    except (ValueError, ArithmeticError):
        return None
    if not 0 < number <= 1:
        raise CommandError(f"--probability: {given} is not above 0 and at most 1")
    return number
