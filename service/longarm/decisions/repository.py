"""The decision log."""

from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, Table, and_, delete, select, text, update

from longarm.common.instants import Instant
from longarm.database.tables import UNFINISHED, decisions, requests
from longarm.database.transaction import Lookup, Row, Transaction, Upsert, Write
from longarm.decisions.model import Decision, Log
from longarm.decisions.rows import CHANGING, from_row, to_row

NEWEST_OF_SUBJECT = 10
"""How many of a subject's decisions are searched for one that is still open."""

CHECKPOINT_EVERY = 16
"""Outcomes. Storing a learner costs about as much as learning this many from the log."""


class SeenRequest(NamedTuple):
    experiment_id: int
    generation: int
    request_id: str
    public: bool
    made_at: Instant
    """That of the decision it was answered with."""
    digest: bytes


def _select(table: Table) -> str:
    columns = ", ".join(table.columns.keys())
    return f"SELECT {columns} FROM {table.name} WHERE experiment_id = {{}} AND generation = {{}}"


_BY_TIME = Lookup(f"{_select(decisions)} AND made_at = {{}}", "bigint")
_BY_SUBJECT = Lookup(
    f"{_select(decisions)} AND subject = {{}} ORDER BY made_at DESC LIMIT {NEWEST_OF_SUBJECT}",
    "text",
)
_SINCE_CHECKPOINT = Lookup(
    f"{_select(decisions)} AND settled_order > {{}} "
    f"ORDER BY settled_order LIMIT {CHECKPOINT_EVERY}",
    "bigint",
)
_REQUESTS = Lookup(f"{_select(requests)} AND request_id = {{}}", "text")
_SAVE = Upsert(decisions, CHANGING)
_SAVE_REQUESTS = Upsert(requests, ["made_at", "digest"])


def in_log(table: Table, log: Log) -> ColumnElement[bool]:
    return and_(table.c.experiment_id == log.experiment_id, table.c.generation == log.generation)


def writes(
    new: Iterable[Decision], changed: Iterable[Decision], seen: Sequence[SeenRequest]
) -> list[Write]:
    rows = [to_row(one, is_new=True) for one in new] + [
        to_row(one, is_new=False) for one in changed
    ]
    return [(_SAVE, rows), (_SAVE_REQUESTS, seen)]


def made_at(transaction: Transaction, keys: Collection[Row]) -> list[Decision]:
    """Keys are (experiment id, generation, time)."""
    return [from_row(row) for row in transaction.look_up(_BY_TIME, keys)]


def of_subjects(transaction: Transaction, keys: Collection[Row]) -> list[Decision]:
    """Keys are (experiment id, generation, subject)."""
    return [from_row(row) for row in transaction.look_up(_BY_SUBJECT, keys)]


def since_checkpoints(transaction: Transaction, keys: Collection[Row]) -> list[Decision]:
    """Keys are (experiment id, generation, decisions settled). In the order of their learning."""
    found = [from_row(row) for row in transaction.look_up(_SINCE_CHECKPOINT, keys)]
    return sorted(found, key=attrgetter("settled_order"))


def seen_requests(transaction: Transaction, keys: Collection[Row]) -> list[SeenRequest]:
    """Keys are (experiment id, generation, request id)."""
    return [SeenRequest(*row) for row in transaction.look_up(_REQUESTS, keys)]


def next_to_end(transaction: Transaction, log: Log, start: Instant, limit: int) -> list[Decision]:
    """Unfinished decisions, in the order in which their windows end, from `start` on."""
    end = decisions.c.expires_at
    query = _of(log).where(text(UNFINISHED), end >= start).order_by(end).limit(limit)
    return _fetch(transaction, query)


def settled_after(transaction: Transaction, log: Log, order: int, limit: int) -> list[Decision]:
    """Settled decisions, in the order in which they were learned."""
    column = decisions.c.settled_order
    return _fetch(transaction, _of(log).where(column > order).order_by(column).limit(limit))


def made_between(
    transaction: Transaction, log: Log, start: Instant, end: Instant, limit: int
) -> list[Decision]:
    time = decisions.c.made_at
    return _fetch(
        transaction, _of(log).where(time >= start, time < end).order_by(time).limit(limit)
    )


def newest(transaction: Transaction, log: Log, limit: int) -> list[Decision]:
    return _fetch(transaction, _of(log).order_by(decisions.c.made_at.desc()).limit(limit))


def erase_subject(transaction: Transaction, log: Log, subject: str, limit: int) -> int:
    """Take the subject, context and request ids off up to `limit` decisions; say how many."""
    times = _times(transaction, log, limit, decisions.c.subject == subject)
    erased = update(decisions).values(subject=None, context=None, request_id=None)
    transaction.connection.execute(erased.where(_at(decisions, log, times)))
    transaction.connection.execute(delete(requests).where(_at(requests, log, times)))
    return len(times)


def prunable(
    transaction: Transaction, log: Log, before: Instant, now: Instant, limit: int
) -> Sequence[Instant]:
    """When the oldest decisions from before `before` were made, of those whose life is over."""
    over = and_(decisions.c.expires_at <= now, text(f"NOT {UNFINISHED}"))
    return _times(transaction, log, limit, and_(decisions.c.made_at < before, over))


def remove(transaction: Transaction, log: Log, times: Sequence[Instant]) -> None:
    for table in (decisions, requests):
        transaction.connection.execute(delete(table).where(_at(table, log, times)))


def _times(
    transaction: Transaction, log: Log, limit: int, which: ColumnElement[bool]
) -> Sequence[Instant]:
    time = decisions.c.made_at
    query = select(time).where(in_log(decisions, log), which).order_by(time).limit(limit)
    return transaction.connection.scalars(query).all()


def _at(table: Table, log: Log, times: Sequence[Instant]) -> ColumnElement[bool]:
    return and_(in_log(table, log), table.c.made_at.in_(times))


def _of(log: Log) -> Select[Any]:
    return select(decisions).where(in_log(decisions, log))


def _fetch(transaction: Transaction, query: Select[Any]) -> list[Decision]:
    return [from_row(row) for row in transaction.connection.execute(query).all()]
