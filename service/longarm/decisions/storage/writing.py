"""Writes a workspace's changes to the stored log, and deletes from it."""

from collections.abc import Collection, Sequence

from msgspec import structs
from sqlalchemy import ColumnElement, Table, delete, exists, select, tuple_

from longarm.common.logs import Log
from longarm.database import codec
from longarm.database.tables import (
    aliases,
    arm_sets,
    choices,
    decisions,
    feedback_ids,
    held_reports,
    in_log,
    outcome_changes,
    requests,
)
from longarm.database.transaction import Upsert, Write, WriteTransaction
from longarm.decisions.model import Decision, HeldFeedback, SeenRequest
from longarm.decisions.rows import Unsaved
from longarm.decisions.storage import records
from longarm.experiments.candidates import ArmSet, encode_arms

_ADD_DECISIONS = Upsert(decisions, records.NEW_FIELDS, all_new=True)
_SAVE_DECISIONS = Upsert(decisions, records.FIELDS)
_ADD_CHOICES = Upsert(choices, records.CHOICE_FIELDS, all_new=True)
_SAVE_CHOICES = Upsert(choices, records.CHOICE_FIELDS)
_ADD_CHANGES = Upsert(outcome_changes, ["settled_order", "serial", "change"], all_new=True)
_SAVE_REQUESTS = Upsert(requests, SeenRequest.__struct_fields__)
_SAVE_SETS = Upsert(arm_sets, ["digest", "arms"], is_large=True)
_SAVE_ALIASES = Upsert(aliases, ["alias", "public", "subject"])
_SAVE_FEEDBACK_TARGETS = Upsert(feedback_ids, ["digest", "serial"])
_SAVE_HELD = Upsert(held_reports, HeldFeedback.__struct_fields__)


def writes(log: Log, unsaved: Unsaved, new_sets: Collection[ArmSet]) -> list[Write]:
    found: list[Write] = []
    if new := unsaved.new:
        untouched = [one for one in new if one.serial not in unsaved.changed]
        found.append((_ADD_DECISIONS, log, records.new_rows(untouched)))
        found.append((_ADD_CHOICES, log, records.choice_rows(new)))
    if unsaved.changed:
        found.append((_SAVE_DECISIONS, log, records.whole_rows([*unsaved.changed.values()])))
    if changes := unsaved.outcome_changes:
        rows = [
            (one.settled_order, one.decision.serial, codec.encode(one.change)) for one in changes
        ]
        found.append((_ADD_CHANGES, log, rows))
    if unsaved.requests:
        found.append((_SAVE_REQUESTS, log, list(map(structs.astuple, unsaved.requests))))
    if new_sets:
        found.append(_set_write(log, new_sets))
    if unsaved.aliases:
        found.append((_SAVE_ALIASES, log, [(*key, id_) for key, id_ in unsaved.aliases.items()]))
    if unsaved.feedback_targets:
        found.append((_SAVE_FEEDBACK_TARGETS, log, [*unsaved.feedback_targets.items()]))
    if unsaved.held:
        found.append((_SAVE_HELD, log, list(map(structs.astuple, unsaved.held.values()))))
    return found


def save_sets(transaction: WriteTransaction, log: Log, sets: Collection[ArmSet]) -> None:
    transaction.write(_set_write(log, sets))


def _set_write(log: Log, sets: Collection[ArmSet]) -> Write:
    return _SAVE_SETS, log, [(one.digest, encode_arms(one.arms)) for one in sets]


def save_choices(transaction: WriteTransaction, log: Log, erased: Sequence[Decision]) -> None:
    transaction.write((_SAVE_CHOICES, log, records.choice_rows(erased)))


def remove_request(transaction: WriteTransaction, log: Log, request: SeenRequest) -> bool:
    """Delete a request, and return whether it was the only one answered with its decision."""
    run = transaction.connection.execute
    key = requests.c.request_id == request.request_id, requests.c.public == request.public
    run(delete(requests).where(in_log(requests, log), *key))
    return not run(select(exists().where(_among(requests, log, [request.serial])))).scalar()


def remove_requests(
    transaction: WriteTransaction, log: Log, serials: Sequence[int]
) -> list[SeenRequest]:
    """Delete and return the requests that were answered with these decisions."""
    statement = delete(requests).where(_among(requests, log, serials))
    rows = transaction.connection.execute(
        statement.returning(*requests.c[SeenRequest.__struct_fields__])
    )
    return [SeenRequest(*row) for row in rows]


def remove_held(
    transaction: WriteTransaction, log: Log, keys: Collection[tuple[bytes, bytes]]
) -> None:
    key = tuple_(held_reports.c.awaited, held_reports.c.digest)
    awaited = held_reports.c.awaited.in_({awaited for awaited, _ in keys})
    transaction.connection.execute(
        delete(held_reports).where(in_log(held_reports, log), awaited, key.in_(keys))
    )


def detach(transaction: WriteTransaction, log: Log, leaving: Sequence[int]) -> None:
    """Delete these decisions' feedback ids, and the aliases of subjects with no other decisions."""
    run, own = transaction.connection.execute, _among(decisions, log, leaving)
    run(delete(feedback_ids).where(_among(feedback_ids, log, leaving)))
    subjects = set(run(select(decisions.c.subject).where(own)).scalars()) - {None}
    stays = exists().where(
        in_log(decisions, log),
        decisions.c.subject == aliases.c.subject,
        decisions.c.serial.not_in(leaving),
    )
    run(delete(aliases).where(in_log(aliases, log), aliases.c.subject.in_(subjects), ~stays))


def remove(transaction: WriteTransaction, log: Log, serials: Sequence[int]) -> None:
    """Delete these decisions, and any arm set that no other decision refers to."""
    run = transaction.connection.execute
    detach(transaction, log, serials)
    for table in (requests, outcome_changes, decisions):
        run(delete(table).where(_among(table, log, serials)))
    gone = run(delete(choices).where(_among(choices, log, serials)).returning(choices.c.arm_set))
    remove_unused_sets(transaction, log, set(gone.scalars()))


def remove_unused_sets(transaction: WriteTransaction, log: Log, digests: Collection[bytes]) -> None:
    theirs = in_log(arm_sets, log) & arm_sets.c.digest.in_(digests)
    named = exists().where(in_log(choices, log), choices.c.arm_set == arm_sets.c.digest)
    transaction.connection.execute(delete(arm_sets).where(theirs, ~named))


def _among(table: Table, log: Log, serials: Sequence[int]) -> ColumnElement[bool]:
    return in_log(table, log) & table.c.serial.in_(serials)
