"""`feedback_table`: check every row, and then send each with an id that makes it count once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, cast

from longarm_client._batches import MOST_ITEMS
from longarm_client._bodies import Body
from longarm_client._errors import InvalidRequestError, LongarmError
from longarm_client._steps import Work
from longarm_client._tables.feedback_rows import FeedbackColumns, FeedbackReader
from longarm_client._tables.frames import FrameTable
from longarm_client._tables.pending_feedback import FeedbackRow, PendingFeedback
from longarm_client._tables.sending import (
    TIMEOUT_SECONDS,
    Connect,
    OnProgress,
    RowRequests,
    answered,
    readable_settings,
)
from longarm_client._tables.table import InputTable
from longarm_client._tables.times import TimeReader
from longarm_client.types import FeedbackCounts

_COUNTED_AS = {
    "accepted": "accepted",
    "duplicate": "repeated",
    "held": "held",
    "window_closed": "late",
    "decision_not_found": "never_exposed",
    "feedback_conflict": "conflicting",
}
_ALWAYS_SHOWN = "accepted", "repeated", "late", "never_exposed"


def send_feedback(
    connect: Connect,
    name: str,
    frame: object,
    columns: FeedbackColumns,
    times: TimeReader,
    skip_empty: bool,
    sample_rate: float | None,
    progress: OnProgress | None,
) -> Work[FeedbackCounts]:
    table = frame if isinstance(frame, InputTable) else FrameTable(frame)
    columns.check(table)
    with (
        connect(TIMEOUT_SECONDS) as runner,
        PendingFeedback(len(columns.values)) as pending,
    ):
        reader = FeedbackReader(table, columns, times, skip_empty, readable_settings(runner, name))
        for reports in reader.reports():
            pending.add(reports)
            yield
        pending.finish()
        if columns.id and (rows := pending.contradiction()):
            cause = f"row {rows[0]} has this id too, and not all its rows have the same values"
            raise table.error(f"{cause}; sum them, or give each its own id", rows[1], columns.id)

        tally, done = _Tally(table, reader.skipped), 0
        shared: Body = {"experiment": name}
        if sample_rate is not None:
            shared["sample_rate"] = sample_rate
        batches = _batches(pending.by_owner(), shared, columns)
        for numbers, results in answered(runner, "/feedback", batches):
            tally.add(numbers, results)
            if progress:
                progress(done := done + len(numbers), pending.count)
            yield
    return tally.counts()


def summary(counts: Mapping[str, Any]) -> str:
    shown = (kind for kind, count in counts.items() if count or kind in _ALWAYS_SHOWN)
    return ", ".join(f"{counts[kind]:,} {kind.replace('_', ' ')}" for kind in shown)


def _batches(
    owners: Iterable[list[FeedbackRow]], shared: Body, columns: FeedbackColumns
) -> Iterator[RowRequests]:
    """One owner's rows go into the same batch, since batches may arrive out of order."""
    rows: list[int] = []
    bodies: list[Body] = []
    owner = "subject" if columns.subject else "decision_id"
    objective, metrics = columns.objective, list(columns.metrics)
    for reports in owners:
        if rows and len(rows) + len(reports) > MOST_ITEMS:
            yield rows, bodies
            rows, bodies = [], []
        seen: dict[str, int] = {}
        for row, owner_id, at, event_key, *values in reports:
            if not columns.id:
                # Metrics are left out, so that adding one later does not make the row a new one.
                event = f"{owner_id}\0{at}\0{event_key}\0{values[0] if objective else values}"
                seen[event] = count = seen.get(event, 0) + 1
                event_key = (
                    "row-" + blake2b(f"{event}\0{count}".encode(), digest_size=12).hexdigest()
                )
            body: Body = {**shared, owner: owner_id, "feedback_id": event_key}
            if objective and (outcome := values.pop(0)) is not None:
                body[objective] = outcome
            if metrics:
                pairs = zip(metrics, values, strict=True)
                body["metrics"] = {metric: value for metric, value in pairs if value is not None}
            if at is not None:
                body["at"] = datetime.fromtimestamp(at, UTC).isoformat()
            rows.append(row)
            bodies.append(body)
    if rows:
        yield rows, bodies


class _Tally:
    """Counts the results. Refused rows raise an error at the end, or once a whole batch fails."""

    def __init__(self, table: InputTable, skipped: int) -> None:
        self._table = table
        self._counts = Counter(dict.fromkeys(FeedbackCounts.__annotations__, 0))
        self._counts["skipped"] = skipped
        self._first_refusal: tuple[int, str] | None = None

    def add(self, rows: Sequence[int], results: Sequence[Any]) -> None:
        kinds = [
            _COUNTED_AS["held" if one.get("held") else one["status"]]
            if type(one) is dict
            else self._kind_of_error(row, one)
            for row, one in zip(rows, results, strict=True)
        ]
        self._counts.update(kinds)
        if kinds.count("refused") >= MOST_ITEMS:
            self._raise_any_refusal()

    def counts(self) -> FeedbackCounts:
        self._raise_any_refusal()
        return cast(FeedbackCounts, dict(self._counts))

    def _raise_any_refusal(self) -> None:
        if self._first_refusal:
            row, cause = self._first_refusal
            raise self._table.error(f"{cause}. Of the rows sent: {summary(self._counts)}", row)

    def _kind_of_error(self, row: int, error: LongarmError) -> str:
        if error.code in _COUNTED_AS:
            return _COUNTED_AS[error.code]
        if not isinstance(error, InvalidRequestError):
            raise error
        self._first_refusal = min(self._first_refusal or (row, error.detail), (row, error.detail))
        return "refused"
