"""Stores imported history. Its rows do not count until a rebuild has learned them all."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, insert, select, update

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.database import codec
from longarm.database.pages import fitting
from longarm.database.tables import imported_rows, imports, in_log
from longarm.database.transaction import Transaction, Upsert, WriteTransaction
from longarm.experiments.candidates import decode_arms, encode_arms
from longarm.experiments.repository import next_id
from longarm.history.imports.model import ImportedRow
from longarm.learners.offers import Arm

_SAVE_ROWS = Upsert(imported_rows, imported_rows.columns.keys()[2:])
_MOST_ROWS, _MOST_BYTES = 1_000, 2_000_000


class Import(NamedTuple):
    id: int
    job_id: int | None


def start(transaction: WriteTransaction, log: Log, digest: str, now: Instant) -> int:
    id_ = next_id(transaction, log.experiment_id)
    row = log._asdict() | {"id": id_, "started_at": now, "digest": digest, "row_count": 0}
    transaction.connection.execute(insert(imports), row)
    return id_


def by_digest(transaction: Transaction, log: Log, digest: str) -> Import | None:
    return _find(transaction, log, imports.c.digest == digest)


def by_id(transaction: Transaction, log: Log, import_id: int) -> Import | None:
    return _find(transaction, log, (imports.c.id == import_id) & imports.c.digest.is_not(None))


def hand_to_job(
    transaction: WriteTransaction,
    log: Log,
    import_id: int,
    job_id: int,
    row_count: int,
    arms: Sequence[Arm],
) -> None:
    _change(transaction, log, import_id, job_id=job_id, row_count=row_count, arms=encode_arms(arms))


def arms_of(transaction: Transaction, log: Log, import_id: int) -> Sequence[Arm]:
    blob = transaction.connection.scalar(select(imports.c.arms).where(_one(log, import_id)))
    return decode_arms(blob) if blob else []


def give_up(transaction: WriteTransaction, log: Log, import_id: int) -> None:
    """Abandon an import, so that its file can be imported again. Its rows are deleted later."""
    _change(transaction, log, import_id, digest=None)


def save_rows(
    transaction: WriteTransaction, log: Log, import_id: int, rows: Sequence[ImportedRow]
) -> None:
    by_place = {row.row: row for row in rows}
    values = [(import_id, *_columns(row)) for row in by_place.values()]
    transaction.write((_SAVE_ROWS, log, values))


def count_rows(transaction: Transaction, log: Log, import_id: int) -> int:
    query = select(func.count()).where(_rows_of(log, import_id))
    return transaction.connection.execute(query).scalar_one()


def total_rows(transaction: Transaction, log: Log, import_ids: Collection[int]) -> int:
    query = select(imports.c.row_count).where(in_log(imports, log), imports.c.id.in_(import_ids))
    return sum(transaction.connection.scalars(query))


def rows_after(transaction: Transaction, log: Log, import_id: int, place: int) -> list[ImportedRow]:
    """The next page of rows after `place`. A page is shorter if its rows are large."""
    run, columns = transaction.connection.execute, imported_rows.c
    query = select(imported_rows).where(_rows_of(log, import_id), columns.place > place)
    query = query.order_by(columns.place)
    lengths = (func.coalesce(func.length(one), 0) for one in columns["context", "arms", "details"])
    sizes = map(sum, run(query.with_only_columns(*lengths).limit(_MOST_ROWS)))
    rows = run(query.limit(max(fitting(sizes, _MOST_BYTES), 1))).all()
    return [
        ImportedRow.model_validate(
            {"row": place, "arm": arm, "outcome": outcome, "probability": probability}
            | {"context": context and codec.decode(context), "arms": arms and codec.decode(arms)}
            | (codec.decode(details) if details else {})
        )
        for *_, place, arm, outcome, probability, context, arms, details in rows
    ]


def unlisted_arms(transaction: Transaction, log: Log, import_id: int, limit: int) -> list[str]:
    """The arms that were played in the rows that list no candidates."""
    query = select(imported_rows.c.arm).distinct().limit(limit)
    query = query.where(_rows_of(log, import_id), imported_rows.c.arms.is_(None))
    return sorted(transaction.connection.scalars(query))


def _columns(row: ImportedRow) -> tuple[Any, ...]:
    rest = row.model_dump(exclude_defaults=True, exclude={"row", "arm", "probability", "context"})
    # The column cannot be null, so a row without an outcome says so in its details.
    outcome = 0.0 if row.outcome is None else rest.pop("outcome")
    parts = row.context, rest.pop("arms", None), rest
    blobs = (codec.encode(part) if part else None for part in parts)
    return row.row, row.arm, outcome, row.probability, *blobs


def _rows_of(log: Log, import_id: int) -> ColumnElement[bool]:
    return in_log(imported_rows, log) & (imported_rows.c.import_id == import_id)


def _find(transaction: Transaction, log: Log, which: ColumnElement[bool]) -> Import | None:
    query = select(imports.c.id, imports.c.job_id).where(in_log(imports, log), which)
    row = transaction.connection.execute(query).first()
    return None if row is None else Import(*row)


def _one(log: Log, import_id: int) -> ColumnElement[bool]:
    return in_log(imports, log) & (imports.c.id == import_id)


def _change(transaction: WriteTransaction, log: Log, import_id: int, **columns: Any) -> None:
    transaction.connection.execute(update(imports).where(_one(log, import_id)).values(columns))
