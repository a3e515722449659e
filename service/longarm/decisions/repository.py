"""The decision log."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, delete, exists, select, text

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.database.tables import (
    IN_LOG,
    UNFINISHED,
    arm_sets,
    choices,
    decisions,
    in_log,
    outcome_changes,
    requests,
)
from longarm.database.transaction import Lookup, Row, Transaction, Upsert, Write, WriteTransaction
from longarm.decisions.model import Decision, Entry, OutcomeChange
from longarm.decisions.rows import (
    CHOICE_FIELDS,
    DECISION_FIELDS,
    ChangeRow,
    RequestRow,
    change_from,
    change_row,
    choice_row,
    decision_row,
    decode_choice,
    from_rows,
)
from longarm.experiments.candidates import ArmSet, encode_arms
from longarm.experiments.model import Experiment

NEWEST_OF_SUBJECT = 10
"""How many of a subject's groups of decisions are searched for one that is still open."""

_MOST_ENTRIES = 256

KnownSets = Mapping[bytes, ArmSet]
"""By their digest. Those that a caller has at hand are not read again."""

SetKey = tuple[int, int, bytes]

# A subquery, since a join would let the planner start from the wrong table.
_CHOICE = select(choices.c.choice).where(*(choices.c[k.name] == k for k in decisions.primary_key))
_SELECT = select(*decisions.c[DECISION_FIELDS], _CHOICE.scalar_subquery())


def _by(key: str, rest: str) -> Lookup:
    return Lookup(f"{_SELECT} WHERE {IN_LOG} AND {key} {rest}", decisions.c[key])


def _plain(table: Table, fields: Sequence[str], key: str, rest: str = "= {}") -> Lookup:
    sql = f"SELECT {', '.join(fields)} FROM {table.name} WHERE {IN_LOG} AND {key} {rest}"
    return Lookup(sql, table.c[key])


@cache
def _next_entries(limit: int) -> tuple[Lookup, Lookup]:
    rest = f"> {{}} ORDER BY settled_order LIMIT {limit}"
    changes = _plain(outcome_changes, ChangeRow._fields, "settled_order", rest)
    return _by("settled_order", rest), changes


_SET_FIELDS = "experiment_id", "generation", "digest", "arms"

_BY_SERIAL = _by("serial", "= {}")
# Asked for whole rows in this order, SQLite would pass over the subjects' index and scan the log.
_BY_SUBJECT = Lookup(
    f"{_SELECT} JOIN (SELECT experiment_id, generation, serial FROM decisions WHERE {IN_LOG} "
    f"AND subject = {{}} AND position = 0 ORDER BY serial DESC LIMIT {NEWEST_OF_SUBJECT}) "
    "AS newest USING (experiment_id, generation, serial)",
    decisions.c.subject,
)
_REQUESTS = _plain(requests, RequestRow._fields, "request_id")
_SETS = _plain(arm_sets, ["digest", "arms"], "digest")
_SET_KEYS = _plain(arm_sets, _SET_FIELDS[:3], "digest")

_ADD_DECISIONS = Upsert(decisions, DECISION_FIELDS, all_new=True)
_ADD_CHOICES = Upsert(choices, CHOICE_FIELDS, all_new=True)
_ADD_CHANGES = Upsert(outcome_changes, ChangeRow._fields, all_new=True)
_SAVE_DECISIONS = Upsert(decisions, DECISION_FIELDS)
_SAVE_CHOICES = Upsert(choices, CHOICE_FIELDS)
_SAVE_REQUESTS = Upsert(requests, RequestRow._fields)
_SAVE_SETS = Upsert(arm_sets, _SET_FIELDS, is_large=True)


def writes(
    new: Collection[Decision],
    changed: Iterable[Decision],
    erased: Iterable[Decision],
    new_requests: Sequence[RequestRow],
    new_sets: Mapping[SetKey, ArmSet],
    new_changes: Iterable[OutcomeChange],
) -> list[Write]:
    return [
        (_ADD_DECISIONS, [decision_row(decision) for decision in new]),
        (_ADD_CHOICES, [choice_row(decision) for decision in new]),
        (_SAVE_DECISIONS, [decision_row(decision) for decision in changed]),
        (_SAVE_CHOICES, [choice_row(decision) for decision in erased]),
        (_ADD_CHANGES, [change_row(change) for change in new_changes]),
        (_SAVE_REQUESTS, new_requests),
        (_SAVE_SETS, [(*key, encode_arms(one.arms)) for key, one in new_sets.items()]),
    ]


def stored_sets(transaction: Transaction, keys: Collection[SetKey]) -> set[Row]:
    return {tuple(row) for row in transaction.look_up(_SET_KEYS, keys)}


def by_serials(transaction: Transaction, keys: Collection[Row], known: KnownSets) -> list[Decision]:
    """Keys are (experiment id, generation, serial)."""
    return _assemble(transaction, transaction.look_up(_BY_SERIAL, keys), known)


def of_subjects(
    transaction: Transaction, keys: Collection[Row], known: KnownSets
) -> list[Decision]:
    """Keys are (experiment id, generation, subject)."""
    return _assemble(transaction, transaction.look_up(_BY_SUBJECT, keys), known)


def entries_after(
    transaction: Transaction, starts: Collection[tuple[Experiment, int]]
) -> dict[Log, list[Entry]]:
    """For each experiment, a page of the entries after that position."""
    # A power of two, so that few statements are prepared.
    fitting = min(experiment.traffic.rows_at_once(_MOST_ENTRIES) for experiment, _ in starts)
    limit = 1 << fitting.bit_length() - 1
    settled_after, changes_after = _next_entries(limit)
    keys = [(*experiment.log, start) for experiment, start in starts]
    known = _known(*(experiment for experiment, _ in starts))
    found: dict[Log, list[Entry]] = {experiment.log: [] for experiment, _ in starts}
    settled = _assemble(transaction, transaction.look_up(settled_after, keys), known)
    for decision in settled:
        found[decision.log].append(decision)
    if rows := [ChangeRow(*row) for row in transaction.look_up(changes_after, keys)]:
        changed = {(*one.log, one.serial): one for one in settled}
        missing = {(*row[:2], row.serial) for row in rows} - changed.keys()
        changed |= {(*one.log, one.serial): one for one in by_serials(transaction, missing, known)}
        for row in rows:
            decision = changed[(*row[:2], row.serial)]
            found[decision.log].append(change_from(row, decision))
    return {
        log: sorted(entries, key=lambda entry: entry.settled_order)[:limit]
        for log, entries in found.items()
    }


def seen_requests(transaction: Transaction, keys: Collection[Row]) -> list[RequestRow]:
    """Keys are (experiment id, generation, request id)."""
    return [RequestRow(*row) for row in transaction.look_up(_REQUESTS, keys)]


def next_to_end(
    transaction: Transaction, log: Log, start: Instant, now: Instant, limit: int, known: KnownSets
) -> list[Decision]:
    """Unfinished decisions whose windows have ended since `start`, the earliest first."""
    end = decisions.c.expires_at
    query = _of(log).where(text(UNFINISHED), end.between(start, now)).order_by(end).limit(limit)
    return _fetch(transaction, query, known)


def first_end_after(transaction: Transaction, log: Log, now: Instant) -> Instant | None:
    end = decisions.c.expires_at
    query = select(end).where(in_log(decisions, log), text(UNFINISHED), end > now)
    found: Instant | None = transaction.connection.scalar(query.order_by(end).limit(1))
    return found


def page_from(transaction: Transaction, experiment: Experiment, first: int) -> list[Decision]:
    """By serial, of those that `experiment` had."""
    serial, traffic = decisions.c.serial, experiment.traffic
    query = _of(experiment.log).where(serial.between(first, traffic.last_serial)).order_by(serial)
    return _fetch(transaction, query.limit(traffic.rows_at_once(_MOST_ENTRIES)), _known(experiment))


def newest(transaction: Transaction, experiment: Experiment, most: int) -> list[Decision]:
    """Fewer where they are large."""
    query = _of(experiment.log).order_by(decisions.c.serial.desc())
    limit = experiment.traffic.rows_at_once(most, room=8_000_000)
    return _fetch(transaction, query.limit(limit), _known(experiment))


def some_of_subject(transaction: Transaction, log: Log, subject: str, limit: int) -> list[Decision]:
    query = select(decisions.c.serial).where(in_log(decisions, log), decisions.c.subject == subject)
    serials = transaction.connection.scalars(query.limit(limit))
    return by_serials(transaction, [(*log, serial) for serial in serials], {})


def prunable(
    transaction: Transaction, log: Log, before: Instant, now: Instant, limit: int
) -> list[int]:
    """The serials of the oldest decisions from before `before`, of those whose life is over."""
    serial, made_at = decisions.c.serial, decisions.c.made_at
    over = (made_at < before) & (decisions.c.expires_at <= now) & text(f"NOT {UNFINISHED}")
    # Times are not indexed, but they follow the serials. Letting young rows match ends the scan.
    query = select(serial, made_at).where(
        in_log(decisions, log), over | made_at.between(before, now)
    )
    run, query = transaction.connection.execute, query.order_by(serial)
    if (head := run(query.limit(1)).first()) is None or head.made_at >= before:
        return []
    return [row.serial for row in run(query.limit(limit)) if row.made_at < before]


def remove_request(transaction: WriteTransaction, request: RequestRow) -> bool:
    """True where no other request was answered with its decision."""
    run, log = transaction.connection.execute, Log(request.experiment_id, request.generation)
    key = requests.c.request_id == request.request_id, requests.c.public == request.public
    run(delete(requests).where(in_log(requests, log), *key))
    return not run(select(exists().where(among(requests, log, [request.serial])))).scalar()


def remove_requests(transaction: WriteTransaction, log: Log, serials: Sequence[int]) -> None:
    transaction.connection.execute(delete(requests).where(among(requests, log, serials)))


def remove(transaction: WriteTransaction, log: Log, serials: Sequence[int]) -> None:
    """Their arm sets go too, unless another decision names them."""
    run = transaction.connection.execute
    remove_requests(transaction, log, serials)
    run(delete(outcome_changes).where(among(outcome_changes, log, serials)))
    run(delete(decisions).where(among(decisions, log, serials)))
    gone = run(delete(choices).where(among(choices, log, serials)).returning(choices.c.arm_set))
    theirs = in_log(arm_sets, log) & arm_sets.c.digest.in_(set(gone.scalars()))
    named = exists().where(in_log(choices, log), choices.c.arm_set == arm_sets.c.digest)
    run(delete(arm_sets).where(theirs, ~named))


def among(table: Table, log: Log, serials: Sequence[int]) -> ColumnElement[bool]:
    return in_log(table, log) & table.c.serial.in_(serials)


def _known(*experiments: Experiment) -> KnownSets:
    return {one.catalog.active.digest: one.catalog.active for one in experiments}


def _of(log: Log) -> Select[Any]:
    return _SELECT.where(in_log(decisions, log))


def _fetch(transaction: Transaction, query: Select[Any], known: KnownSets) -> list[Decision]:
    return _assemble(transaction, transaction.connection.execute(query).all(), known)


def _assemble(transaction: Transaction, rows: Sequence[Row], known: KnownSets) -> list[Decision]:
    parts = [(row, decode_choice(row[-1])) for row in rows]
    missing = {(*row[:2], choice.arm_set) for row, choice in parts if choice.arm_set not in known}
    if missing:
        found = transaction.look_up(_SETS, missing)
        known = {**known, **{digest: ArmSet.stored(digest, blob) for digest, blob in found}}
    return [from_rows(row, choice, known[choice.arm_set]) for row, choice in parts]
