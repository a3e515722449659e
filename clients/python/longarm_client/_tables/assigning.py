"""`assign`: check every row, and then add each one's decision to the table."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from hashlib import blake2b
from itertools import chain, islice
from typing import Any, TypeAlias

from longarm_client._batches import MOST_ITEMS
from longarm_client._bodies import Body
from longarm_client._errors import LongarmError
from longarm_client._steps import Work
from longarm_client._tables.assignments import DECISION_COLUMNS, Assignments, ColumnsChangedError
from longarm_client._tables.cells import check_filled, naming_cells, read_context, read_ids
from longarm_client._tables.frames import FrameTable
from longarm_client._tables.sending import (
    TIMEOUT_SECONDS,
    Connect,
    OnProgress,
    RowRequests,
    answered,
    readable_settings,
)
from longarm_client._tables.spool import Spool
from longarm_client._tables.table import AssignableTable, Chunk, Frame, InputTable

logger = logging.getLogger("longarm_client")

_Checked: TypeAlias = list[Sequence[Any]]
"""A chunk's row numbers, its subjects, and each column of its contexts."""

_canonical = json.JSONEncoder(sort_keys=True).encode


def assign(
    connect: Connect,
    name: str,
    frame: Frame,
    subject: str,
    context: Sequence[str],
    campaign: str | None,
    progress: OnProgress | None,
) -> Work[Frame]:
    table = frame if isinstance(frame, AssignableTable) else FrameTable(frame)
    context = [context] if isinstance(context, str) else context
    names = table.names([subject, *context])
    for taken in names:
        if taken.casefold() in DECISION_COLUMNS:
            raise table.error(f"it has a column {taken!r} already; rename it, or leave it out")

    with (
        connect(TIMEOUT_SECONDS) as runner,
        closing(Spool[_Checked]()) as checked,
        closing(Spool[dict[str, list[Any]]]()) as answers,
    ):
        settings, total = readable_settings(runner, name), 0
        for chunk in table.chunks([subject, *context], context):
            checked.add(_check(table, chunk, subject, context))
            total += len(chunk.rows)
            yield
        with closing(answered(runner, "/act", _batches(checked, name, context, campaign))) as sent:
            assignments = Assignments(_decisions(table, sent, progress, total), answers, names)
            assignments.expect([arm.get("payload") for arm in settings["arms"]] if settings else [])
            extended: Frame = yield from _extend(table, assignments)
    logger.info("%s: %d new decisions, %d repeated", name, assignments.new, assignments.repeated)
    return extended


def _extend(table: AssignableTable, assignments: Assignments) -> Work[Any]:
    if table.is_written_out:
        assignments.receive()
        with suppress(ColumnsChangedError):
            return table.extended(assignments)
    while assignments.receive():
        yield
    return table.extended(assignments)


def _decisions(
    table: InputTable,
    sent: Iterable[tuple[Sequence[int], list[Any]]],
    progress: OnProgress | None,
    total: int,
) -> Iterator[list[dict[str, Any]]]:
    done = 0
    for rows, results in sent:
        for row, result in zip(rows, results, strict=True):
            if isinstance(result, LongarmError):
                is_of_row = result.code in ("invalid_request", "body_too_large")
                raise table.error(result.detail, row) if is_of_row else result
        if progress:
            progress(done := done + len(rows), total)
        yield results


def _check(table: InputTable, chunk: Chunk, subject: str, context: Sequence[str]) -> _Checked:
    with naming_cells(table, chunk, subject):
        subjects = read_ids(chunk.cells(subject))
        check_filled(subjects, "")
    columns: _Checked = [chunk.rows, subjects]
    for column in context:
        with naming_cells(table, chunk, column):
            columns.append(read_context(chunk.values(column)))
    return columns


def _batches(
    checked: Iterable[_Checked], name: str, context: Sequence[str], campaign: str | None
) -> Iterator[RowRequests]:
    rows = chain.from_iterable(zip(*columns, strict=True) for columns in checked)
    while batch := list(islice(rows, MOST_ITEMS)):
        # A subject keeps their decision, so a request is safe to repeat without a request id.
        bodies: list[Body] = [
            {"experiment": name, "subject": row[1], "repeated": True} for row in batch
        ]
        for body, row in zip(bodies, batch, strict=True):
            if context:
                body["context"] = pairs = dict(zip(context, row[2:]))  # noqa: B905
                if None in row or "context" in pairs:
                    body["context"] = _tidied(pairs)
            if campaign is not None:
                content = _canonical([campaign, row[1], body.get("context")]).encode()
                body["request_id"] = "row-" + blake2b(content, digest_size=12).hexdigest()
        yield [row[0] for row in batch], bodies


def _tidied(cells: dict[str, Any]) -> dict[str, Any]:
    """Leaves out empty cells, and merges an object in the column `context` into the context."""
    context = {key: value for key, value in cells.items() if value is not None}
    if type(context.get("context")) is dict:
        context |= context.pop("context")
    return context
