"""SQLite: one file, one writer at a time, and every commit on disk."""

import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import chain
from typing import Any

from sqlalchemy import URL, Engine, Table, create_engine, event
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.pool import ConnectionPoolEntry

from longarm.common.logs import Log
from longarm.database.transaction import (
    DatabaseRow,
    Locked,
    Lookup,
    Transaction,
    Upsert,
    Write,
)

_BUSY_SECONDS = 3
_MIGRATION_SECONDS = 600
_CHECKPOINT_WAIT_SECONDS = 0.1
_ROWS_AT_ONCE, _QUERIES_AT_ONCE = 128, 16
_IN_LOG = "experiment_id = ? AND generation = ?"
_PREPARED_STATEMENTS = 256
_SELECT_LOCKED = (
    "SELECT id, revision, (SELECT version_num FROM longarm_version) "
    "FROM experiments JOIN states ON experiment_id = id"
)


def create_sqlite_engine(url: URL) -> Engine:
    # With no isolation level the driver starts no transaction behind our back.
    arguments = {"timeout": _BUSY_SECONDS, "isolation_level": None, "check_same_thread": False}
    arguments["cached_statements"] = _PREPARED_STATEMENTS
    # A connection drops its page cache when another has written, so LIFO keeps the writer on one.
    engine = create_engine(url, connect_args=arguments, pool_use_lifo=True, hide_parameters=True)
    event.listen(engine, "connect", _configure)
    event.listen(engine, "checkin", _end_turn)
    event.listen(engine, "close", _close_turns)
    return engine


def _configure(connection: sqlite3.Connection, pooled: ConnectionPoolEntry) -> None:
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # The switch to WAL does not wait for a lock, and two new processes may both attempt it.
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("PRAGMA synchronous = FULL")
    # This is always on, since a page that was freed before an erasure may hold the erased row.
    connection.execute("PRAGMA secure_delete = ON")
    [(_, _, path)] = connection.execute("PRAGMA database_list")
    pooled.info["turns"] = _open_turns(f"{path}-lock")


def _open_turns(path: str) -> sqlite3.Connection:
    """Open an empty database that serves as a lock around each write or checkpoint of the real one.

    SQLite's own lock ends before the checkpoint that follows a commit. Before 3.51.3, a write by
    another connection at that moment can corrupt the file: https://sqlite.org/wal.html#walresetbug
    """
    turns = sqlite3.connect(
        path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    turns.execute("PRAGMA journal_mode = OFF")
    return turns


def _end_turn(_: object, pooled: ConnectionPoolEntry) -> None:
    if turns := pooled.info.get("turns"):
        turns.rollback()


def _close_turns(_: object, pooled: ConnectionPoolEntry) -> None:
    if turns := pooled.info.pop("turns", None):
        turns.close()


class SqliteTransaction(Transaction):
    def begin_reading(self) -> None:
        self._driver.execute("BEGIN")

    def begin_writing(self) -> None:
        self._turns.execute("BEGIN IMMEDIATE")
        # A plain BEGIN would take the write lock later, when it can no longer wait for it.
        self._driver.execute("BEGIN IMMEDIATE")

    def lock_schema(self) -> None:
        with self._waiting(_MIGRATION_SECONDS):
            self.begin_writing()

    def overwrite_deleted(self) -> bool:
        self._turns.execute("BEGIN IMMEDIATE")
        # Writers are blocked while this waits for readers, so it gives up quickly.
        with self._waiting(_CHECKPOINT_WAIT_SECONDS):
            return not self._driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def lock_experiments(self, names: Collection[str], ids: Collection[int]) -> list[Locked]:
        rows: set[Any] = set()
        for column, keys in (("name", names), ("id", ids)):
            for some in _padded([*keys]):
                sql = f"{_SELECT_LOCKED} WHERE {column} IN ({_marks(len(some))})"
                rows.update(self._driver.execute(sql, some))
        return [Locked(*row) for row in sorted(rows)]

    def look_up(self, lookup: Lookup, log: Log, keys: Collection[Any]) -> Sequence[DatabaseRow]:
        found, run, logs = [], self._driver.execute, log * lookup.logs
        if lookup.one_by_one:
            for count, values in _in_statements([(*logs, key) for key in keys], _QUERIES_AT_ONCE):
                found += run(_union_sql(lookup, count), values).fetchall()
        else:
            for some in _padded([*keys]):
                found += run(_lookup_sql(lookup, len(some)), (*logs, *some)).fetchall()
        return found

    def write(self, *writes: Write) -> None:
        single: dict[Upsert, list[DatabaseRow]] = {}
        for upsert, log, rows in writes:
            # Large rows go one at a time, since a prepared statement keeps a copy of its last
            # values.
            if len(rows) == 1 or upsert.is_large:
                single.setdefault(upsert, []).extend([(*(log or ()), *row) for row in rows])
            else:
                for count, values in _in_statements(rows, _ROWS_AT_ONCE):
                    self._driver.execute(_upsert_sql(upsert, count), (*(log or ()), *values))
        for upsert, rows in single.items():
            self._driver.executemany(_upsert_sql(upsert, 1), rows)

    def insert_if_new(self, table: Table, values: dict[str, Any]) -> int | None:
        result = self.connection.execute(insert(table).values(values).on_conflict_do_nothing())
        return result.lastrowid if result.rowcount else None

    @contextmanager
    def _waiting(self, seconds: float) -> Iterator[None]:
        def wait(seconds: float) -> None:
            for connection in (self._driver, self._turns):
                connection.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")

        wait(seconds)
        try:
            yield
        finally:
            wait(_BUSY_SECONDS)

    @property
    def _turns(self) -> sqlite3.Connection:
        turns: sqlite3.Connection = self.connection.connection.info["turns"]
        return turns

    @cached_property
    def _driver(self) -> sqlite3.Connection:
        driver = self.connection.connection.driver_connection
        assert isinstance(driver, sqlite3.Connection)
        return driver


def _in_statements(rows: Sequence[DatabaseRow], most: int) -> Iterator[tuple[int, list[Any]]]:
    """Group rows into statements, and yield each statement's number of rows and its values.

    A statement for each row would give up the interpreter lock just as often. Sizes that are powers
    of two keep the number of prepared statements small.
    """
    while rows:
        count = min(1 << len(rows).bit_length() - 1, most)
        yield count, [*chain.from_iterable(rows[:count])]
        rows = rows[count:]


def _padded(keys: list[Any]) -> Iterator[list[Any]]:
    """Split keys into lists for `IN`, padded to a power of two with nulls, which match nothing."""
    for start in range(0, len(keys), _ROWS_AT_ONCE):
        some = keys[start : start + _ROWS_AT_ONCE]
        yield some + [None] * ((1 << (len(some) - 1).bit_length()) - len(some))


def _marks(count: int) -> str:
    return ", ".join("?" * count)


@cache
def _lookup_sql(lookup: Lookup, keys: int) -> str:
    return lookup.sql.format(log=_IN_LOG, key=f"IN ({_marks(keys)})")


@cache
def _union_sql(lookup: Lookup, keys: int) -> str:
    inner = lookup.through.format(log=_IN_LOG, key="?")
    query = lookup.sql.format(log=_IN_LOG, key=f"IN ({inner})" if inner else "?")
    return " UNION ALL ".join([f"SELECT * FROM ({query})"] * keys)


@cache
def _upsert_sql(upsert: Upsert, rows: int) -> str:
    values = ", ".join([f"({_marks(len(upsert.fields))})"] * rows)
    if not upsert.has_log:
        return upsert.sql(f"VALUES {values}")
    if rows == 1:
        return upsert.sql(f"VALUES ({_marks(2 + len(upsert.fields))})")
    return upsert.sql(f"SELECT ?, ?, * FROM (VALUES {values}) WHERE true")
