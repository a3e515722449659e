"""Longarm's own export, whose rows have more than an arm and an outcome."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from longarm.cli.log_formats.base import Columns, HistoryRecord
from longarm.cli.log_formats.table import TableHistory
from longarm.history.exports.cells import unguarded
from longarm_table_reader import File, FileRow
from longarm_table_reader.names import positions

MARKS = "decision_id", "arm", "probability", "status", "voided", "imported", "probabilities"

_FLAGS = "holdout", "shadow", "backup", "defaulted"
_NESTED = "arms", "probabilities", "metrics", "sample_rate", "metric_sample_rates"
_AFTER_ALL = 2**52


class ExportHistory(TableHistory):
    def __init__(self, file: File, columns: Columns, names: list[str]) -> None:
        self._own = "loss" if positions("loss", names) else "reward"
        if not (columns.reward or columns.loss):
            own: dict[str, Any] = {self._own: self._own}
            columns = replace(columns, **own)
        usual = {"arm": "arm", "probability": "probability", "context": ["context"]}
        left: dict[str, Any] = {k: v for k, v in usual.items() if not getattr(columns, k)}
        super().__init__(file, replace(columns, **left), names)
        known = *MARKS, *_FLAGS, *_NESTED, "features", "position", "order", "learned", "learning"
        self._wanted += [name for name in known if positions(name, names)]

    def records(self) -> Iterator[HistoryRecord]:
        for row in self.file.rows(self._wanted):
            if _flag(row, "voided"):
                self.left_out["voided"] += 1
            elif not (row.is_blank(self._outcome) and not row.json("metrics")):
                yield HistoryRecord(
                    row, self._checked(row, self._fields(row)), _flag(row, "imported")
                )
            else:
                status = row.text("status")
                self.left_out["empty" if status == "settled" else status] += 1

    def _fields(self, row: FileRow) -> dict[str, Any]:
        fields: dict[str, Any] = {name: row.json(name) for name in _NESTED}
        if positions(self._outcome, [self._own]):
            fields["learned"] = _learned(row)
        fields["arms"] = _arms(row, fields["arms"])
        fields["probabilities"] = fields["probabilities"] or None
        if self._fixed or not row.is_blank(str(self.columns.probability)):
            fields |= self._probability(row)
        after = _AFTER_ALL if "order" in row.cells else 0
        return (
            fields
            | {name: _flag(row, name) for name in _FLAGS}
            | {
                "row": _whole(row, "order") or after + row.position,
                "arm": self._name(row),
                "outcome": None if row.is_blank(self._outcome) else self._result(row),
                "context": self._context(row) or None,
                "position": _whole(row, "position"),
            }
        )

    def _name(self, row: FileRow) -> str:
        if not isinstance(cell := row.cells[self._arm], str):
            return row.text(self._arm)
        return cell if self.file.layout.is_typed else unguarded(cell)


def _learned(row: FileRow) -> Any:
    """Join an export's `learned` and `learning` into an import's `learned`.

    An export of version 0.2.0 has no `learning`, and its `learned` is already in the import's form.
    """
    if "learning" not in row.cells:
        return row.json("learned")
    if not isinstance(learning := row.json("learning"), dict):
        return learning
    has_outcome = "learned" in row.cells and not row.is_blank("learned")
    return learning | {"outcome": row.number("learned") if has_outcome else None}


def _flag(row: FileRow, column: str) -> bool:
    return bool(_whole(row, column))


def _whole(row: FileRow, column: str) -> int | None:
    return int(row.number(column)) if column in row.cells and not row.is_blank(column) else None


def _arms(row: FileRow, arms: Any) -> Any:
    """A Parquet export has the arms' features in a separate column."""
    features = row.json("features")
    if isinstance(features, dict) and isinstance(arms, list):
        return [{"name": name, "features": features.get(str(name))} for name in arms]
    return arms or None
