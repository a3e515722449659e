"""The reports that are being held."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import delete, select, tuple_

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.database.tables import IN_LOG, held_reports
from longarm.database.transaction import Lookup, Transaction, Upsert, WriteTransaction


class Held(NamedTuple):
    experiment_id: int
    generation: int
    awaited: bytes
    """A digest of the decision's id, or of its subject."""
    digest: bytes
    """Equal for a report that is sent again."""
    reported_at: Instant
    kept_until: Instant
    public: bool
    by_subject: bool
    report: str
    """As JSON, without what names its decision."""


_KEY = tuple_(*held_reports.primary_key)
_SAVE = Upsert(held_reports, Held._fields)
_AWAITING = Lookup(
    f"SELECT {', '.join(Held._fields)} FROM held_reports WHERE {IN_LOG} AND awaited = {{}}",
    held_reports.c.awaited,
)


def save(transaction: WriteTransaction, held: Held) -> None:
    transaction.write((_SAVE, [held]))


def awaiting(transaction: Transaction, log: Log, digests: Iterable[bytes]) -> list[Held]:
    return [Held(*row) for row in transaction.look_up(_AWAITING, {(*log, one) for one in digests})]


def overdue(transaction: Transaction, now: Instant, limit: int) -> list[Held]:
    query = select(*held_reports.c[Held._fields]).where(held_reports.c.kept_until < now)
    return [Held(*row) for row in transaction.connection.execute(query.limit(limit))]


def remove(transaction: WriteTransaction, gone: Collection[Held]) -> None:
    if gone:
        keys = [one[:4] for one in gone]
        transaction.connection.execute(delete(held_reports).where(_KEY.in_(keys)))
