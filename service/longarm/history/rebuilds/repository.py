"""Finds the decisions that a void covers."""

from sqlalchemy import func, select

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.database.tables import decisions, in_log
from longarm.database.transaction import Transaction
from longarm.decisions.model import UNSHOWN
from longarm.experiments.model import Span

_PAGE = 1_000


def counted_from(transaction: Transaction, log: Log, first: int) -> list[tuple[int, Instant]]:
    """A page of the serials and times of the decisions that are not void yet."""
    serial = decisions.c.serial
    query = select(serial, decisions.c.made_at).where(
        in_log(decisions, log), serial >= first, decisions.c.voided.is_(None)
    )
    rows = transaction.connection.execute(query.order_by(serial).limit(_PAGE))
    return [(row.serial, row.made_at) for row in rows]


def count(transaction: Transaction, log: Log, span: Span) -> int:
    """How many decisions were made in this period and shown, and are not void yet."""
    own = decisions.c
    query = select(func.count()).where(
        in_log(decisions, log), own.serial >= span.start, own.voided.is_(None)
    )
    query = query.where(
        own.made_at >= span.start, own.made_at < span.end, own.status.not_in(UNSHOWN)
    )
    return transaction.connection.scalar(query) or 0
