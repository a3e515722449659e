"""Finds and deletes rows that are no longer needed, a few at a time so no request waits long."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    LargeBinary,
    Table,
    delete,
    func,
    or_,
    select,
    text,
    tuple_,
    update,
)

from longarm.common.instants import SECOND, Instant
from longarm.common.logs import Log
from longarm.database.pages import fitting
from longarm.database.tables import (
    UNFINISHED,
    choices,
    decisions,
    discarded_logs,
    experiments,
    held_reports,
    imported_rows,
    imports,
    in_log,
    metadata,
    states,
)
from longarm.database.transaction import Lookup, Transaction, WriteTransaction

Retention = int | None
"""For how many microseconds a log keeps its decisions."""

CHUNK = 500
"""How many decisions, or items of held feedback, are deleted from one log at once."""

_UPLOAD_TIME = 86_400 * SECOND
_MOST_ROWS, _MOST_BYTES = 1_000, 10_000_000

# Every table that is keyed by a log is swept, without being named here. Tables are swept in the
# order of their definition, so a reader never meets a decision whose choice or arms are gone.
_LOG_TABLES = [
    table
    for table in metadata.tables.values()
    if "generation" in table.primary_key.columns and table is not discarded_logs
]


_FIRST_MADE = Lookup(
    "SELECT made_at FROM decisions WHERE {log} AND serial >= {key} ORDER BY serial LIMIT 1",
    decisions.c.serial,
    one_by_one=True,
)
_OVERDUE = Lookup(
    "SELECT awaited, digest FROM held_reports WHERE {log} AND kept_until < {key} "
    f"ORDER BY kept_until LIMIT {CHUNK}",
    held_reports.c.kept_until,
    one_by_one=True,
)


def logs(
    transaction: Transaction,
    *,
    only_with_retention: bool,
    limit: int,
    after: int = 0,
    among: Collection[int] | None = None,
) -> dict[Log, Retention]:
    """A page of the experiments' current logs with their retention, in the order of their ids."""
    id_, run = experiments.c.id, transaction.connection.execute
    query = select(id_, experiments.c.retention).where(id_ > after).order_by(id_).limit(limit)
    if only_with_retention:
        query = query.where(experiments.c.retention.is_not(None))
    if among is not None:
        query = query.where(id_.in_(among))
    if not (lengths := {row.id: row.retention for row in run(query)}):
        return {}
    current = select(*states.c[Log._fields]).where(states.c.experiment_id.in_(lengths))
    return {Log(*row): lengths[row.experiment_id] for row in run(current)}


def past_retention(
    transaction: Transaction, lengths: Mapping[Log, Retention], trusted: Instant, now: Instant
) -> dict[Log, Instant]:
    """The logs whose first decision is too old at the `trusted` time, each with its cut-off."""
    return {
        log: trusted - length
        for log, length in lengths.items()
        if length is not None
        for (made_at,) in transaction.look_up(_FIRST_MADE, log, [0])
        # A decision from the future was made under a wrong clock, and older ones may follow it.
        if not trusted - length <= made_at <= now
    }


def prunable(
    transaction: Transaction, log: Log, before: Instant, now: Instant, limit: int
) -> list[int]:
    """The serials of the oldest finished decisions that were made before `before`."""
    serial, made_at = decisions.c.serial, decisions.c.made_at
    over = (made_at < before) & (decisions.c.expires_at <= now) & text(f"NOT {UNFINISHED}")
    # Times are not indexed, but they follow the serials. Young rows match too, to end the scan.
    query = select(serial, made_at).where(
        in_log(decisions, log), over | made_at.between(before, now)
    )
    run, query = transaction.connection.execute, query.order_by(serial)
    if (head := run(query.limit(1)).first()) is None or head.made_at >= before:
        return []
    return [row.serial for row in run(query.limit(limit)) if row.made_at < before]


def count_deletable(transaction: Transaction, log: Log, serials: Sequence[int]) -> int:
    """How many of these decisions, in order, are small enough to be deleted at once."""
    query = select(func.length(choices.c.choice))
    query = query.where(in_log(choices, log), choices.c.serial.in_(serials))
    sizes = transaction.connection.scalars(query.order_by(choices.c.serial))
    return fitting(sizes, _MOST_BYTES) or len(serials)


def overdue_feedback(
    transaction: Transaction, among: Iterable[Log], now: Instant
) -> dict[Log, list[tuple[bytes, bytes]]]:
    """For each log, the keys of a chunk of held feedback whose decisions never arrived."""
    return {
        log: [(awaited, digest) for awaited, digest in rows]
        for log in among
        if (rows := transaction.look_up(_OVERDUE, log, [now]))
    }


def exists(transaction: Transaction, now: Instant) -> bool:
    """Whether `sweep` has anything to delete."""
    return bool(_discarded_log(transaction) or _dead_import(transaction, now))


def sweep(transaction: WriteTransaction, now: Instant) -> None:
    """Delete a chunk of the rows of a reset or deleted experiment, or of an abandoned import."""
    run = transaction.connection.execute
    if log := _discarded_log(transaction):
        if not any(_delete(transaction, table, in_log(table, log)) for table in _LOG_TABLES):
            run(delete(discarded_logs).where(in_log(discarded_logs, log)))
    elif dead := _dead_import(transaction, now):
        log = Log(dead.experiment_id, dead.generation)
        own_row = in_log(imports, log) & (imports.c.id == dead.id)
        run(update(imports).where(own_row).values(digest=None))
        rows = in_log(imported_rows, log) & (imported_rows.c.import_id == dead.id)
        if not _delete(transaction, imported_rows, rows):
            run(delete(imports).where(own_row))


def _discarded_log(transaction: Transaction) -> Log | None:
    row = transaction.connection.execute(select(discarded_logs).limit(1)).first()
    return None if row is None else Log(*row)


def _dead_import(transaction: Transaction, now: Instant) -> Any:
    unfinished = imports.c.job_id.is_(None) & (imports.c.started_at < now - _UPLOAD_TIME)
    dead = or_(imports.c.digest.is_(None), unfinished)
    return transaction.connection.execute(select(*imports.primary_key).where(dead).limit(1)).first()


def _delete(transaction: WriteTransaction, table: Table, rows: ColumnElement[bool]) -> bool:
    run, key = transaction.connection.execute, list(table.primary_key)[2:]
    blobs = (column for column in table.c if isinstance(column.type, LargeBinary))
    size = sum(
        (func.coalesce(func.length(blob), 0) for blob in blobs), start=table.c.generation * 0
    )
    if found := run(select(*key, size).where(rows).order_by(*key).limit(_MOST_ROWS)).all():
        last = found[fitting((row[-1] for row in found), _MOST_BYTES) - 1]
        run(delete(table).where(rows, tuple_(*key) <= tuple(last[:-1])))
    return bool(found)
