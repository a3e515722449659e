"""The record of what was done to an experiment, and when."""

from collections.abc import Iterable

from sqlalchemy import insert, select

from longarm.common.instants import Instant
from longarm.database.tables import changes
from longarm.database.transaction import Transaction


def record(
    transaction: Transaction, experiment_id: int, now: Instant, summaries: Iterable[str]
) -> None:
    rows = [{"experiment_id": experiment_id, "made_at": now, "summary": s} for s in summaries]
    if rows:
        transaction.connection.execute(insert(changes), rows)


def newest(
    transaction: Transaction, experiment_id: int, before: int | None, limit: int
) -> list[tuple[int, Instant, str]]:
    """Each change's id, time and summary."""
    query = select(changes.c.id, changes.c.made_at, changes.c.summary)
    query = query.where(changes.c.experiment_id == experiment_id)
    if before is not None:
        query = query.where(changes.c.id < before)
    rows = transaction.connection.execute(query.order_by(changes.c.id.desc()).limit(limit))
    return [(row.id, row.made_at, row.summary) for row in rows]
