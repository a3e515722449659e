"""API keys. Only their hashes are stored."""

from typing import NamedTuple

from sqlalchemy import delete, insert, select

from longarm.common.instants import Instant
from longarm.database.tables import api_keys
from longarm.database.transaction import Transaction, WriteTransaction
from longarm.keys.model import Caller, Role


class StoredKey(NamedTuple):
    id: str
    digest: bytes
    caller: Caller
    created_at: Instant


def add(transaction: WriteTransaction, key: StoredKey) -> None:
    # An experiment's name holds no space.
    names = " ".join(sorted(key.caller.experiments)) if key.caller.experiments else None
    row = {"id": key.id, "digest": key.digest, "created_at": key.created_at}
    row |= {"role": key.caller.role.value, "experiments": names, "note": key.caller.note}
    transaction.connection.execute(insert(api_keys).values(row))


def remove(transaction: WriteTransaction, key_id: str) -> bool:
    statement = delete(api_keys).where(api_keys.c.id == key_id)
    return transaction.connection.execute(statement).rowcount == 1


def every(transaction: Transaction) -> list[StoredKey]:
    rows = transaction.connection.execute(select(api_keys).order_by(api_keys.c.created_at))
    return [
        StoredKey(
            row.id,
            row.digest,
            Caller(
                Role(row.role),
                row.experiments and frozenset(row.experiments.split()),
                row.id,
                row.note,
            ),
            row.created_at,
        )
        for row in rows
    ]
