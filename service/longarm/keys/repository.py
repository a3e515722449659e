"""Stores API keys and the dashboard's sessions, as hashes only."""

from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from longarm.common.instants import Instant
from longarm.database.tables import api_keys, sessions
from longarm.database.transaction import Transaction, WriteTransaction
from longarm.keys.model import Caller, Role

_BY_ID = select(api_keys.c.id).where(api_keys.c.id == bindparam("id"))


class StoredKey(NamedTuple):
    id: str
    digest: bytes
    caller: Caller
    created_at: Instant


def add(transaction: WriteTransaction, key: StoredKey) -> None:
    # An experiment's name contains no space.
    names = " ".join(sorted(key.caller.experiments)) if key.caller.experiments else None
    row = {"id": key.id, "digest": key.digest, "created_at": key.created_at}
    row |= {"role": key.caller.role.value, "experiments": names, "note": key.caller.note}
    transaction.connection.execute(insert(api_keys).values(row | {"local": key.caller.local}))


def remove(transaction: WriteTransaction, key_id: str) -> bool:
    statement = delete(api_keys).where(api_keys.c.id == key_id)
    return transaction.connection.execute(statement).rowcount == 1


def lock_admins(transaction: WriteTransaction) -> list[str]:
    """Lock the admin keys and return their ids, so that two revocations cannot remove
    the last two.
    """
    query = select(api_keys.c.id).where(api_keys.c.role == Role.ADMIN.value)
    return list(transaction.connection.scalars(query.order_by(api_keys.c.id).with_for_update()))


def every(transaction: Transaction) -> list[StoredKey]:
    rows = transaction.connection.execute(select(api_keys).order_by(api_keys.c.created_at))
    return [_from_row(row) for row in rows]


def exists(transaction: Transaction, key_id: str) -> bool:
    return transaction.connection.scalar(_BY_ID, {"id": key_id}) is not None


def add_session(
    transaction: WriteTransaction, digest: bytes, now: Instant, expires_at: Instant
) -> None:
    """Store a session, and delete the expired ones."""
    transaction.connection.execute(delete(sessions).where(sessions.c.expires_at <= now))
    transaction.connection.execute(insert(sessions).values(digest=digest, expires_at=expires_at))


def remove_session(transaction: WriteTransaction, digest: bytes) -> None:
    transaction.connection.execute(delete(sessions).where(sessions.c.digest == digest))


def session_end(transaction: Transaction, digest: bytes) -> Instant | None:
    query = select(sessions.c.expires_at).where(sessions.c.digest == digest)
    end: Instant | None = transaction.connection.scalar(query)
    return end


def _from_row(row: Any) -> StoredKey:
    reach = row.experiments and frozenset(row.experiments.split())
    caller = Caller(Role(row.role), reach, row.id, row.note, bool(row.local))
    return StoredKey(row.id, row.digest, caller, row.created_at)
