"""Stores the notices in which SDKs say how many decisions they have dropped."""

from collections.abc import Iterable

from sqlalchemy import func, select

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.database.tables import drop_notices, in_log
from longarm.database.transaction import Lookup, Transaction, Upsert, WriteTransaction
from longarm.experiments.model import Span

_BY_ID = Lookup("SELECT id FROM drop_notices WHERE {log} AND id {key}", drop_notices.c.id)
_ADD = Upsert(drop_notices, ["id", "decisions", "noticed_at"], all_new=True)


def add(transaction: WriteTransaction, log: Log, id_: str, decisions: int, now: Instant) -> None:
    """Store a notice, unless one with this id is stored already."""
    if not transaction.look_up(_BY_ID, log, [id_]):
        transaction.write((_ADD, log, [(id_, decisions, now)]))


def total(transaction: Transaction, log: Log, voids: Iterable[Span] = ()) -> int:
    """The number of dropped decisions, without the notices that arrived in voided periods."""
    at = drop_notices.c.noticed_at
    outside = ((at < start) | (at >= end) for start, end in voids)
    query = select(func.sum(drop_notices.c.decisions)).where(in_log(drop_notices, log), *outside)
    return int(transaction.connection.scalar(query) or 0)
