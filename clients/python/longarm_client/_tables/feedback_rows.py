"""Reads a table's rows as feedback, and checks them against the experiment's settings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from longarm_client._bodies import PRIVATE_PREFIX
from longarm_client._errors import PrivacyError, invalid
from longarm_client._tables.cells import check_filled, check_outcomes, naming_cells, read_ids
from longarm_client._tables.pending_feedback import FeedbackRow
from longarm_client._tables.table import Chunk, InputTable
from longarm_client._tables.times import ONLY_DATES, TimeReader
from longarm_client.types import Experiment

_PRIVATE = "a private experiment takes no table: its rows are true outcomes"


@dataclass(frozen=True)
class FeedbackColumns:
    reward: str | None
    loss: str | None
    metrics: Mapping[str, str]
    subject: str | None
    decision: str | None
    at: str | None
    id: str | None

    @property
    def objective(self) -> str | None:
        return "reward" if self.reward else "loss" if self.loss else None

    @property
    def owner(self) -> str:
        return self.subject or self.decision or ""

    @property
    def values(self) -> list[str]:
        """The outcome's column, if there is one, and then the metrics'."""
        return [*filter(None, [self.reward or self.loss]), *self.metrics.values()]

    def check(self, table: InputTable) -> None:
        option = table.option
        if bool(self.subject) == bool(self.decision):
            raise invalid(f"give one of {option('subject')} and {option('decision')}")
        if (self.reward and self.loss) or not self.values:
            raise invalid(f"give one of {option('reward')} and {option('loss')}, or only metrics")


class FeedbackReader:
    def __init__(
        self,
        table: InputTable,
        columns: FeedbackColumns,
        times: TimeReader,
        skip_empty: bool,
        settings: Experiment | None,
    ) -> None:
        self._table, self._columns, self._times = table, columns, times
        self._skip_empty = skip_empty
        self._bounds = _bounds(table, columns, settings) if settings else {}
        self.skipped = 0

    def reports(self) -> Iterator[list[FeedbackRow]]:
        table, columns = self._table, self._columns
        named = [columns.owner, *columns.values, *filter(None, [columns.at, columns.id])]
        names, others = table.names(named), []
        if not (columns.id or columns.at):
            others = [name for name in names if name not in (columns.owner, columns.values[0])]
        count = 0
        for chunk in table.chunks([*named, *others]):
            reports = self._read(chunk, sorted(others, key=str.casefold))
            count += len(reports)
            yield reports
        if count and columns.at and not self._times.has_time_of_day:
            raise table.error(ONLY_DATES, column=columns.at)

    def _read(self, chunk: Chunk, others: Sequence[str]) -> list[FeedbackRow]:
        table, columns = self._table, self._columns
        owners, values = self._ids(chunk, columns.owner), self._values(chunk)
        if columns.decision and any(one.startswith(PRIVATE_PREFIX) for one in owners):
            raise PrivacyError(_PRIVATE, "private")
        times: Sequence[float | None] = [None] * len(owners)
        if columns.at:
            with naming_cells(table, chunk, columns.at):
                times = self._times.seconds(table, chunk.cells(columns.at))
        event_keys = self._ids(chunk, columns.id) if columns.id else _digests(chunk, others)
        reports = list(zip(chunk.rows, owners, times, event_keys, *values, strict=True))

        if self._skip_empty:
            reports = [one for one in reports if one[1] and one[4:].count(None) < len(values)]
            self.skipped += len(owners) - len(reports)
        else:
            self._check_filled(chunk, owners, values)
        for column, place, empty in (columns.at, 2, None), (columns.id, 3, ""):
            for report in reports if column else ():
                if report[place] == empty:
                    raise table.error("it is empty", report[0], column)
        return reports

    def _ids(self, chunk: Chunk, column: str) -> list[str]:
        with naming_cells(self._table, chunk, column):
            return read_ids(chunk.cells(column))

    def _values(self, chunk: Chunk) -> list[list[float | None]]:
        values = [chunk.numbers(column) for column in self._columns.values]
        for at, column in enumerate(self._columns.values):
            with naming_cells(self._table, chunk, column):
                check_outcomes(values[at], self._bounds.get(at))
        return values

    def _check_filled(self, chunk: Chunk, owners: list[str], values: list[list[Any]]) -> None:
        """A row needs an outcome. If only metrics were named, it needs at least one of them."""
        table, columns = self._table, self._columns
        remedy = f"; to leave out such rows, give {table.option('skip_empty')}"
        with naming_cells(table, chunk, columns.owner):
            check_filled(owners, "", remedy)
        with naming_cells(table, chunk, columns.values[0]):
            if columns.objective:
                check_filled(values[0], None, remedy)
            else:
                check_filled(list(zip(*values, strict=True)), (None,) * len(values), remedy)


def _bounds(
    table: InputTable, columns: FeedbackColumns, settings: Experiment
) -> dict[int, Sequence[float] | None]:
    """The bounds of each column in `columns.values`, by its index.

    It raises an error if the columns do not suit the experiment.
    """
    name, objective = settings["name"], settings["objective"]
    if settings["privacy"]:
        raise PrivacyError(_PRIVATE, "private")
    if columns.objective not in (None, objective):
        raise invalid(f"{name} has the objective {objective!r}, so give {table.option(objective)}")
    for metric in columns.metrics.keys() - settings["metrics"].keys():
        raise invalid(f"{name} has no metric {metric!r}; add it to its `metrics` first")
    own = [settings["feedback"].get("bounds")] if columns.objective else []
    return dict(
        enumerate(own + [settings["metrics"][one].get("bounds") for one in columns.metrics])
    )


def _digests(chunk: Chunk, columns: Sequence[str]) -> Sequence[str]:
    """A digest of each row's cells in these columns."""
    if not columns:
        return [""] * len(chunk.rows)
    texts = (
        "\0".join(row) for row in zip(*(_texts(chunk.cells(one)) for one in columns), strict=True)
    )
    return [blake2b(text.encode(errors="replace"), digest_size=12).hexdigest() for text in texts]


def _texts(cells: list[Any]) -> list[str]:
    """The cells as text, written so that a CSV file and a typed table mostly agree."""
    if set(map(type, cells)) <= {str, int}:
        return list(map(str.strip, map(str, cells)))
    return [
        ""
        if one is None
        else str(one).removesuffix(".0")
        if type(one) is float
        else str(one).strip()
        for one in cells
    ]
