"""What a private client remembers: budgets, sticky or scheduled reports, and tables of arms.

It is SQLite, so that several processes can share it. It never holds a true outcome or a noise.
Where the context is private, it holds the cell and the arm of each sticky or scheduled decision.
"""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from typing import Any, TypeAlias

from longarm_client._errors import PrivacyError
from longarm_client._process import PerProcess

Noised: TypeAlias = int | str
"""A noised outcome, or the whole body of a report whose context is private."""

# Long enough for a server whose clock differs from ours.
_GRACE_SECONDS = 86_400

_SCHEMA = """
CREATE TABLE IF NOT EXISTS budgets (person TEXT PRIMARY KEY, spent TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS reports (
    slot TEXT NOT NULL,
    decision_id TEXT NOT NULL,
    server TEXT NOT NULL,
    answer TEXT NOT NULL,
    expires REAL NOT NULL,
    noised INTEGER,                     -- or, where the context is private, the report as JSON
    due REAL,                           -- set while a scheduled report waits to be delivered
    sealed INTEGER NOT NULL DEFAULT 0,  -- once `noised` may have left, it never changes
    PRIMARY KEY (slot, decision_id)
);
CREATE TABLE IF NOT EXISTS arm_tables (
    server TEXT NOT NULL,
    experiment TEXT NOT NULL,
    published TEXT NOT NULL,
    PRIMARY KEY (server, experiment)
);
CREATE INDEX IF NOT EXISTS reports_by_expiry ON reports (expires);
CREATE INDEX IF NOT EXISTS reports_by_due ON reports (due) WHERE due IS NOT NULL;
"""
_THE_REPORT = "slot = :slot AND decision_id = :decision_id"

# SQLite remembers a process's locks in memory. A child forked in the middle of a transaction
# would wait for ever for one that nobody holds, so a fork waits for the transaction instead.
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@dataclass(frozen=True)
class Key:
    slot: str
    """What the caller asked for, so that a server cannot merge reports by repeating an id."""
    decision_id: str


class Store:
    def __init__(self, path: str | PathLike[str] | None, server: str) -> None:
        self._name = str(path or ":memory:")
        self.server = server
        self.persists = self._name != ":memory:"
        self._db = PerProcess(self._connect)
        first = self._db.get()
        if not self.persists:
            self._db = PerProcess(lambda: first)  # a child goes on with its copy of the memory
            self._db.get()

    def close(self) -> None:
        if db := self._db.made():
            with _lock:
                db.close()

    def charge(self, person: str, amount: Fraction, budget: Fraction) -> bool:
        """Add to what the person has spent, unless that would pass the budget."""
        with self._transaction() as db:
            row = db.execute("SELECT spent FROM budgets WHERE person = ?", [person]).fetchone()
            spent = amount + Fraction(row[0] if row else 0)
            if spent > budget and amount > 0:
                return False
            db.execute("INSERT OR REPLACE INTO budgets VALUES (?, ?)", [person, str(spent)])
            return True

    def add(
        self, key: Key, answer: Any, expires: float, noised: Noised | None, due: float | None
    ) -> bool:
        """Remember a decision. False if it was known already, and then nothing changes."""
        row = [key.slot, key.decision_id, self.server, json.dumps(answer), expires, noised, due]
        with self._transaction() as db:
            stale = time.time() - _GRACE_SECONDS
            db.execute("DELETE FROM reports WHERE expires < ? AND due IS NULL", [stale])
            added = db.execute("INSERT OR IGNORE INTO reports VALUES (?, ?, ?, ?, ?, ?, ?, 0)", row)
            return added.rowcount == 1

    def open_answer(self, slot: str) -> Any:
        """The server's answer for the slot's newest open decision, or None."""
        query = "SELECT answer FROM reports WHERE slot = ? AND expires > ? ORDER BY expires DESC"
        with self._transaction() as db:
            row = db.execute(query + " LIMIT 1", [slot, time.time()]).fetchone()
        return row and json.loads(row[0])

    def seal(self, key: Key, noised: Noised) -> Noised | None:
        """The first value that was offered for this report. None if it has been forgotten."""
        update = f"UPDATE reports SET noised = :noised, sealed = 1 WHERE {_THE_REPORT}"
        with self._transaction() as db:
            db.execute(update + " AND NOT sealed", vars(key) | {"noised": noised})
            row = db.execute(
                f"SELECT noised FROM reports WHERE {_THE_REPORT}", vars(key)
            ).fetchone()
        return row[0] if row else None

    def revise(self, key: Key, noised: Noised) -> bool:
        """Replace a scheduled report's value. False if its time has come."""
        update = f"UPDATE reports SET noised = :noised WHERE {_THE_REPORT} AND NOT sealed"
        with self._transaction() as db:
            values = vars(key) | {"noised": noised, "now": time.time()}
            return db.execute(update + " AND due > :now", values).rowcount == 1

    def seal_due(self, most: int) -> list[tuple[Key, Noised]]:
        """The undelivered reports whose time has come, oldest first."""
        query = "SELECT slot, decision_id, noised FROM reports WHERE due <= ? AND server = ?"
        with self._transaction() as db:
            rows = db.execute(query + " ORDER BY due LIMIT ?", [time.time(), self.server, most])
            due = [(Key(slot, decision_id), noised) for slot, decision_id, noised in rows]
            update = f"UPDATE reports SET sealed = 1 WHERE {_THE_REPORT}"
            db.executemany(update, [vars(key) for key, _ in due])
        return due

    def mark_delivered(self, keys: list[Key]) -> None:
        with self._transaction() as db:
            db.executemany(f"UPDATE reports SET due = NULL WHERE {_THE_REPORT}", map(vars, keys))

    def keep_table(self, experiment: str, published: Any) -> None:
        """For a client that starts while the server is down. None forgets the table."""
        row = [self.server, experiment, json.dumps(published)]
        with self._transaction() as db:
            db.execute("INSERT OR REPLACE INTO arm_tables VALUES (?, ?, ?)", row)

    def table(self, experiment: str) -> Any:
        query = "SELECT published FROM arm_tables WHERE server = ? AND experiment = ?"
        with self._transaction() as db:
            row = db.execute(query, [self.server, experiment]).fetchone()
        return row and json.loads(row[0])

    def _connect(self) -> sqlite3.Connection:
        with _lock, self._failures_named():
            db = sqlite3.connect(self._name, isolation_level=None, check_same_thread=False)
            try:
                db.executescript(_SCHEMA)
            except sqlite3.Error:
                db.close()
                raise
        return db

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        db = self._db.get()
        with _lock, self._failures_named(), db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            detail = f"cannot use the store {self._name}: {error}"
            raise PrivacyError(detail, "store_unusable") from None
