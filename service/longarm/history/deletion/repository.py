"""Rows that nothing reads any more. They go a few at a time, so no request waits for long."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Table, delete, insert, or_, select, update

from longarm.common.instants import SECOND, Instant
from longarm.database.tables import (
    decisions,
    discarded_logs,
    imported_rows,
    imports,
    jobs,
    requests,
)
from longarm.database.transaction import Transaction
from longarm.decisions.model import Log
from longarm.decisions.repository import in_log

_UPLOAD_TIME = 86_400 * SECOND


def discard(transaction: Transaction, log: Log) -> None:
    run = transaction.connection.execute
    run(insert(discarded_logs).values(log._asdict()))
    run(update(imports).where(in_log(imports, log)).values(digest=None))
    run(delete(jobs).where(in_log(jobs, log)))


def exists(transaction: Transaction, now: Instant) -> bool:
    return bool(_discarded_log(transaction) or _dead_import(transaction, now))


def sweep(transaction: Transaction, now: Instant, limit: int) -> None:
    run = transaction.connection.execute
    if log := _discarded_log(transaction):
        tables = (decisions, decisions.c.made_at), (requests, requests.c.request_id)
        if not any(_delete(transaction, t, in_log(t, log), key, limit) for t, key in tables):
            run(delete(discarded_logs).where(in_log(discarded_logs, log)))
    elif dead := _dead_import(transaction, now):
        run(update(imports).where(imports.c.id == dead.id).values(digest=None))
        rows = in_log(imported_rows, Log(dead.experiment_id, dead.generation))
        rows &= imported_rows.c.import_id == dead.id
        if not _delete(transaction, imported_rows, rows, imported_rows.c.place, limit):
            run(delete(imports).where(imports.c.id == dead.id))


def _discarded_log(transaction: Transaction) -> Log | None:
    row = transaction.connection.execute(select(discarded_logs).limit(1)).first()
    return None if row is None else Log(*row)


def _dead_import(transaction: Transaction, now: Instant) -> Any:
    unfinished = imports.c.job_id.is_(None) & (imports.c.started_at < now - _UPLOAD_TIME)
    query = select(imports).where(or_(imports.c.digest.is_(None), unfinished)).limit(1)
    return transaction.connection.execute(query).first()


def _delete(
    transaction: Transaction, table: Table, rows: ColumnElement[bool], key: Column[Any], limit: int
) -> bool:
    keys = transaction.connection.scalars(select(key).where(rows).order_by(key).limit(limit)).all()
    if keys:
        transaction.connection.execute(delete(table).where(rows, key <= keys[-1]))
    return bool(keys)
