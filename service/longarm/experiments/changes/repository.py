"""The record of what was done to an experiment: when, by whom, and from which value to which."""

from collections.abc import Iterable
from typing import Any

from msgspec import json
from sqlalchemy import select

from longarm.common.instants import Instant, to_datetime
from longarm.common.values import json_size
from longarm.database.tables import changes
from longarm.database.transaction import Transaction, Upsert, WriteTransaction
from longarm.experiments.changes.model import Author, Edit
from longarm.experiments.changes.schemas import Change
from longarm.experiments.repository import next_id

_LARGEST_VALUE = 4_096

_ADD = Upsert(changes, changes.c.keys(), all_new=True)


def record(
    transaction: WriteTransaction, name: str, now: Instant, by: Author | None, edits: Iterable[Edit]
) -> None:
    if found := list(edits):
        first = next_id(transaction, name, len(found)) - len(found) + 1
        rows = [
            (name, id_, now, edit.summary, _details(by, edit))
            for id_, edit in enumerate(found, first)
        ]
        transaction.write((_ADD, None, rows))


def newest(transaction: Transaction, name: str, before: int | None, limit: int) -> list[Change]:
    query = select(changes).where(changes.c.experiment == name)
    if before is not None:
        query = query.where(changes.c.id < before)
    rows = transaction.connection.execute(query.order_by(changes.c.id.desc()).limit(limit))
    return [
        Change(id=id_, at=to_datetime(made_at), summary=summary, **json.decode(details or "{}"))
        for _, id_, made_at, summary, details in rows
    ]


def _details(by: Author | None, edit: Edit) -> str:
    def kept(value: Any) -> Any:
        return value if (size := json_size(value)) <= _LARGEST_VALUE else f"({size:,} bytes)"

    who = {"key": by.key, "key_note": by.note} if by else {}
    what = {"setting": edit.setting, "before": kept(edit.before), "after": kept(edit.after)}
    return json.encode(who | what).decode()
