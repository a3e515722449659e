"""The record of what was done to an experiment, and when."""

from collections.abc import Iterable

from sqlalchemy import select

from longarm.common.instants import Instant, to_datetime
from longarm.database.tables import changes
from longarm.database.transaction import Transaction, Upsert, WriteTransaction
from longarm.experiments.changes.schemas import Change
from longarm.experiments.repository import next_id

_ADD = Upsert(changes, changes.c.keys(), all_new=True)


def record(
    transaction: WriteTransaction, experiment_id: int, now: Instant, summaries: Iterable[str]
) -> None:
    if texts := list(summaries):
        first = next_id(transaction, experiment_id, len(texts)) - len(texts) + 1
        rows = [(experiment_id, id_, now, text) for id_, text in enumerate(texts, first)]
        transaction.write((_ADD, rows))


def newest(
    transaction: Transaction, experiment_id: int, before: int | None, limit: int
) -> list[Change]:
    query = select(changes).where(changes.c.experiment_id == experiment_id)
    if before is not None:
        query = query.where(changes.c.id < before)
    rows = transaction.connection.execute(query.order_by(changes.c.id.desc()).limit(limit))
    return [Change(id=row.id, at=to_datetime(row.made_at), summary=row.summary) for row in rows]
