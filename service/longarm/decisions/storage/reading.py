"""Reads decisions from the stored log, a bounded number of bytes at a time."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Table,
    TextClause,
    case,
    func,
    literal_column,
    select,
    text,
)

from longarm.common.errors import TooLargeError
from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.database.pages import fitting
from longarm.database.tables import (
    UNFINISHED,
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
from longarm.database.transaction import DatabaseRow, Lookup, Transaction
from longarm.decisions.model import Decision, HeldFeedback, LogEntry, OutcomeChange, SeenRequest
from longarm.decisions.rows import NEWEST_OF_SUBJECT, AliasKey, LogSource
from longarm.decisions.storage.records import FIELDS, decode_change, decode_choice, from_rows
from longarm.experiments.candidates import ArmSet, Candidates
from longarm.experiments.model import Experiment

SMALL_BYTES = 4_096
"""A blob of up to this size is read with its row. For a larger blob, the size is read first."""
_MOST_BYTES = 2_000_000
"""The limit on the large blobs of one page together."""
_PAGE = 1_000
_FIRST_PAGE = 32
"""Most loads of a reader need only a few entries."""


def _if_small(blob: ColumnElement[bytes]) -> ColumnElement[bytes]:
    return case((func.length(blob) <= literal_column(str(SMALL_BYTES)), blob))


def _plain(table: Table, key: str, *columns: Any) -> Lookup:
    query = select(*(table.c[one] if isinstance(one, str) else one for one in columns))
    return Lookup(f"{query} WHERE {{log}} AND {key} {{key}}", table.c[key])


def _with_choices(own_log: ColumnElement[bool] | TextClause) -> Select[Any]:
    # A subquery, since a join would let the planner start from the wrong table.
    own = own_log, choices.c.serial == decisions.c.serial
    choice = select(_if_small(choices.c.choice)).where(*own)
    return select(*decisions.c[FIELDS], choice.scalar_subquery())


_SELECT = _with_choices(text("{log}"))
_ORDER = FIELDS.index("settled_order")

_BY_SERIAL = Lookup(f"{_SELECT} WHERE {{log}} AND serial {{key}}", decisions.c.serial)
# Positions start at 0. With `position = 0`, the primary key would give this order too, and
# PostgreSQL might scan the log by it.
_NEWEST_FIRST = f"position <= 0 ORDER BY position DESC, serial DESC LIMIT {NEWEST_OF_SUBJECT}"
# If asked for whole rows in this order, SQLite would ignore the subjects' index and scan the log.
_BY_SUBJECT = Lookup(
    _BY_SERIAL.sql,
    decisions.c.subject,
    one_by_one=True,
    through=f"SELECT serial FROM decisions WHERE {{log}} AND subject = {{key}} AND {_NEWEST_FIRST}",
)
_CHOICE_SIZES = _plain(choices, "serial", "serial", func.length(choices.c.choice))
_CHOICES = _plain(choices, "serial", "serial", "choice")
_SET_SIZES = _plain(
    arm_sets, "digest", "digest", func.length(arm_sets.c.arms), _if_small(arm_sets.c.arms)
)
_SETS = _plain(arm_sets, "digest", "digest", "arms")
_REQUESTS = _plain(requests, "request_id", *SeenRequest.__struct_fields__)
_ALIASES = _plain(aliases, "alias", "alias", "public", "subject")
_FEEDBACK_TARGETS = _plain(feedback_ids, "digest", "digest", "serial")
_HELD = _plain(held_reports, "awaited", *HeldFeedback.__struct_fields__)


@cache
def _next_entries(limit: int) -> tuple[Lookup, Lookup]:
    rest = f"WHERE {{log}} AND settled_order > {{key}} ORDER BY settled_order LIMIT {limit}"
    changes = select(*outcome_changes.c["settled_order", "serial", "change"])
    settled = Lookup(f"{_SELECT} {rest}", decisions.c.settled_order, one_by_one=True)
    return settled, Lookup(f"{changes} {rest}", outcome_changes.c.settled_order, one_by_one=True)


class StoredLog(LogSource):
    """One experiment's log, within one transaction. A page is shorter where its rows are large."""

    def __init__(self, transaction: Transaction, experiment: Experiment) -> None:
        self._transaction, self._experiment, self._log = transaction, experiment, experiment.log
        self._sets = {experiment.catalog.active.digest: experiment.catalog.all_active}
        self.has_read_large = False

    def by_serials(self, serials: Collection[int], bounded: bool) -> list[Decision]:
        return self._all(self._look_up(_BY_SERIAL, serials), bounded)

    def of_subjects(self, subjects: Collection[str], bounded: bool) -> list[Decision]:
        return self._all(self._look_up(_BY_SUBJECT, subjects), bounded)

    def of_subject_until(self, subject: str, time: Instant) -> list[Decision]:
        columns = decisions.c
        theirs = in_log(decisions, self._log), columns.subject == subject, columns.made_at <= time
        rows = self._rows(select(columns.serial).where(*theirs, text(_NEWEST_FIRST)))
        return self.by_serials([serial for (serial,) in rows], bounded=False)

    def requests(self, ids: Collection[str]) -> list[SeenRequest]:
        rows = self._look_up(_REQUESTS, ids)
        return [SeenRequest(id_, bool(public), *rest) for id_, public, *rest in rows]

    def aliases(self, ids: Collection[str]) -> Iterable[tuple[AliasKey, str]]:
        rows = self._look_up(_ALIASES, ids)
        return [((alias, bool(public)), subject) for alias, public, subject in rows]

    def feedback_targets(self, digests: Collection[bytes]) -> Iterable[tuple[bytes, int]]:
        return [(digest, serial) for digest, serial in self._look_up(_FEEDBACK_TARGETS, digests)]

    def held(self, awaited: Collection[bytes]) -> Iterable[HeldFeedback]:
        return [HeldFeedback(*row) for row in self._look_up(_HELD, awaited)]

    def entries_after(self, position: int, expected: int = _PAGE) -> list[LogEntry]:
        """The next page of entries after `position`. It is empty only at the end of the log."""
        limit = _FIRST_PAGE if expected <= _FIRST_PAGE else _PAGE
        settled, changes = (self._look_up(one, [position]) for one in _next_entries(limit))
        if not changes:
            return [*self._page(settled)]
        rows = {row[0]: row for row in settled}
        merged = [(row[_ORDER], row[0], None) for row in settled] + [tuple(row) for row in changes]
        merged = sorted(merged)[:limit]
        missing = {serial for _, serial, _ in merged} - rows.keys()
        rows |= {row[0]: row for row in self._look_up(_BY_SERIAL, missing)}
        needed = [rows[serial] for serial in dict.fromkeys(serial for _, serial, _ in merged)]
        found = {decision.serial: decision for decision in self._page(needed)}
        entries: list[LogEntry] = []
        for order, serial, change in merged:
            if (decision := found.get(serial)) is None:
                break
            entries.append(
                OutcomeChange(decision, order, decode_change(change)) if change else decision
            )
        return entries

    def next_to_end(self, start: Instant, now: Instant, limit: int) -> list[Decision]:
        """Unfinished decisions whose windows have ended since `start`, the earliest first."""
        end = decisions.c.expires_at
        query = self._select().where(text(UNFINISHED), end.between(start, now)).order_by(end)
        return self._page(self._rows(query.limit(limit)))

    def first_end(self, start: Instant) -> Instant | None:
        """The earliest time, from `start` on, at which an unfinished decision's window ends."""
        end = decisions.c.expires_at
        query = select(end).where(in_log(decisions, self._log), text(UNFINISHED), end >= start)
        found: Instant | None = self._transaction.connection.scalar(query.order_by(end).limit(1))
        return found

    def page_from(self, first: int) -> list[Decision]:
        """A page of decisions from the serial `first` on, up to the last that
        `experiment` knew of.
        """
        serial = decisions.c.serial
        query = self._select().where(serial.between(first, self._experiment.state.last_serial))
        return self._page(self._rows(query.order_by(serial).limit(_PAGE)))

    def newest(self, most: int) -> list[Decision]:
        query = self._select().order_by(decisions.c.serial.desc()).limit(most)
        return self._page(self._rows(query), 4 * _MOST_BYTES)

    def page_of(self, serials: Sequence[int]) -> list[Decision]:
        """A page from the start of these serials, in order. Serials that do not exist
        are skipped.
        """
        rows = sorted(self._look_up(_BY_SERIAL, serials[:_PAGE]), key=lambda row: row[0])
        return self._page(rows)

    def page_of_subject(self, subject: str) -> list[Decision]:
        query = select(decisions.c.serial).where(
            in_log(decisions, self._log), decisions.c.subject == subject
        )
        return self.page_of([serial for (serial,) in self._rows(query.limit(_PAGE))])

    def _select(self) -> Select[Any]:
        return _with_choices(in_log(choices, self._log)).where(in_log(decisions, self._log))

    def _rows(self, query: Select[Any]) -> Sequence[DatabaseRow]:
        return self._transaction.connection.execute(query).all()

    def _look_up(self, lookup: Lookup, keys: Collection[Any]) -> Sequence[DatabaseRow]:
        return self._transaction.look_up(lookup, self._log, keys)

    def _all(self, rows: Sequence[DatabaseRow], bounded: bool) -> list[Decision]:
        found = self._page(rows, _MOST_BYTES if bounded else float("inf"))
        if len(found) < len(rows):
            raise TooLargeError
        return found

    def _page(self, rows: Sequence[DatabaseRow], room: float = _MOST_BYTES) -> list[Decision]:
        """Decode rows in order until their large blobs exceed `room` bytes, and always at least
        one.
        """
        blobs = [row[-1] for row in rows]
        if None in blobs:
            self.has_read_large = True
            sizes = dict[int, int](self._pairs(_CHOICE_SIZES, _without_blob(rows)))
            rows = rows[: fitting([sizes.get(row[0], 0) for row in rows], room)]
            large = dict[int, bytes](self._pairs(_CHOICES, _without_blob(rows)))
            blobs = [row[-1] or large[row[0]] for row in rows]
        logged = list(map(decode_choice, blobs))
        digests = [choice.arm_set for choice in logged]
        if not self._sets.keys() >= set(digests):
            count = self._load_sets(digests, room)
            rows, logged = rows[:count], logged[:count]
        return from_rows(rows, logged, self._sets)

    def _load_sets(self, digests: Sequence[bytes], room: float) -> int:
        """Load arm sets in order until they exceed `room` bytes. Returns how many digests are
        covered.
        """
        found = self._look_up(_SET_SIZES, set(digests) - self._sets.keys())
        blobs = {digest: blob for digest, _, blob in found if blob}
        sizes = {digest: size for digest, size, blob in found if not blob}
        count = fitting([sizes.pop(digest, 0) for digest in digests], room)
        if large := set(digests[:count]) - self._sets.keys() - blobs.keys():
            self.has_read_large = True
            blobs.update(self._pairs(_SETS, large))
        self._sets |= {key: Candidates.of(ArmSet.stored(key, blob)) for key, blob in blobs.items()}
        return count

    def _pairs(self, lookup: Lookup, keys: Collection[Any]) -> list[tuple[Any, Any]]:
        return [(key, value) for key, value in self._look_up(lookup, keys)]


def stored_sets(transaction: Transaction, log: Log, digests: Collection[bytes]) -> set[bytes]:
    return {row[0] for row in transaction.look_up(_SET_SIZES, log, digests)}


def _without_blob(rows: Sequence[DatabaseRow]) -> list[int]:
    return [row[0] for row in rows if row[-1] is None]
