"""Subjects' aliases, and the decisions that their `feedback_id`s went to."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import delete, exists, select

from longarm.common.logs import Log
from longarm.database.tables import IN_LOG, aliases, decisions, feedback_ids, in_log
from longarm.database.transaction import Lookup, Transaction, Upsert, Write, WriteTransaction
from longarm.decisions.repository import among

AliasKey = tuple[int, int, str]
IdKey = tuple[int, int, bytes]

_ALIASES = Lookup(f"SELECT * FROM aliases WHERE {IN_LOG} AND alias = {{}}", aliases.c.alias)
_IDS = Lookup(f"SELECT * FROM feedback_ids WHERE {IN_LOG} AND digest = {{}}", feedback_ids.c.digest)
_SAVE_ALIASES = Upsert(aliases, aliases.c.keys())
_SAVE_IDS = Upsert(feedback_ids, feedback_ids.c.keys())


def first_ids(transaction: Transaction, keys: Collection[AliasKey]) -> dict[Any, str]:
    return {tuple(key): subject for *key, subject in transaction.look_up(_ALIASES, keys)}


def serials(transaction: Transaction, keys: Collection[IdKey]) -> dict[Any, int]:
    return {tuple(key): serial for *key, serial in transaction.look_up(_IDS, keys)}


def writes(new_aliases: Mapping[AliasKey, str], new_ids: Mapping[IdKey, int]) -> list[Write]:
    return [
        (_SAVE_ALIASES, [(*key, subject) for key, subject in new_aliases.items()]),
        (_SAVE_IDS, [(*key, serial) for key, serial in new_ids.items()]),
    ]


def detach(transaction: WriteTransaction, log: Log, leaving: Sequence[int]) -> None:
    """Remove the ids of these decisions, and the aliases of subjects who have no others."""
    run, own = transaction.connection.execute, among(decisions, log, leaving)
    run(delete(feedback_ids).where(among(feedback_ids, log, leaving)))
    subjects = set(run(select(decisions.c.subject).where(own)).scalars()) - {None}
    stays = exists().where(
        in_log(decisions, log),
        decisions.c.subject == aliases.c.subject,
        decisions.c.serial.not_in(leaving),
    )
    run(delete(aliases).where(in_log(aliases, log), aliases.c.subject.in_(subjects), ~stays))
