"""Finding the decisions that a void takes."""

from sqlalchemy import select

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.database.tables import decisions, in_log
from longarm.database.transaction import Transaction

_PAGE = 1_000


def counted_from(transaction: Transaction, log: Log, first: int) -> list[tuple[int, Instant]]:
    """A page of the serials and times of those that are still in the counts."""
    serial = decisions.c.serial
    query = select(serial, decisions.c.made_at).where(
        in_log(decisions, log), serial >= first, decisions.c.voided.is_(None)
    )
    rows = transaction.connection.execute(query.order_by(serial).limit(_PAGE))
    return [(row.serial, row.made_at) for row in rows]
