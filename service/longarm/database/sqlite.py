"""SQLite: one file, one writer at a time, and every commit on disk."""

import sqlite3
import time
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import Any

from sqlalchemy import URL, Engine, Table, create_engine, event
from sqlalchemy.dialects.sqlite import insert

from longarm.database.transaction import (
    SELECT_LOCKED,
    Locked,
    Lookup,
    Row,
    Transaction,
    Upsert,
    Write,
)

_BUSY_SECONDS = 3
_MIGRATION_SECONDS = 600
_ROWS_AT_ONCE = 128


def create_sqlite_engine(url: URL) -> Engine:
    # With no isolation level the driver starts no transaction behind our back.
    arguments = {"timeout": _BUSY_SECONDS, "isolation_level": None, "check_same_thread": False}
    engine = create_engine(url, connect_args=arguments, hide_parameters=True)
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # The switch to WAL does not wait for a lock, and two new processes may both make it.
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = FAST")


class SqliteTransaction(Transaction):
    def begin_reading(self) -> None:
        self._driver.execute("BEGIN")

    def begin_writing(self) -> None:
        # A plain BEGIN would take the write lock later, when it can no longer wait for it.
        self._driver.execute("BEGIN IMMEDIATE")

    def lock_schema(self) -> None:
        self._driver.execute(f"PRAGMA busy_timeout = {_MIGRATION_SECONDS * 1000}")
        self.begin_writing()
        self._driver.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def lock_experiments(self, names: Collection[str], ids: Collection[int]) -> list[Locked]:
        run, select = self._driver.execute, SELECT_LOCKED
        rows = [row for name in names for row in run(f"{select} WHERE name = ?", (name,))]
        rows += [row for id_ in ids for row in run(f"{select} WHERE id = ?", (id_,))]
        return [Locked(*row) for row in sorted(set(rows))]

    def look_up(self, lookup: Lookup, keys: Collection[Row]) -> Sequence[Row]:
        return [row for key in keys for row in self._driver.execute(_lookup_sql(lookup), key)]

    def write(self, *writes: Write) -> None:
        # `executemany` would hand the interpreter to the event loop after every row. Sizes that
        # are powers of two keep the number of prepared statements small.
        for upsert, rows in writes:
            while rows:
                size = min(1 << len(rows).bit_length() - 1, _ROWS_AT_ONCE)
                self._driver.execute(_upsert_sql(upsert, size), [*chain.from_iterable(rows[:size])])
                rows = rows[size:]

    def insert_if_new(self, table: Table, values: dict[str, Any]) -> int | None:
        result = self.connection.execute(insert(table).values(values).on_conflict_do_nothing())
        return result.lastrowid if result.rowcount else None

    @cached_property
    def _driver(self) -> sqlite3.Connection:
        driver = self.connection.connection.driver_connection
        assert isinstance(driver, sqlite3.Connection)
        return driver


@cache
def _lookup_sql(lookup: Lookup) -> str:
    return lookup.sql.replace("{}", "?")


@cache
def _upsert_sql(upsert: Upsert, rows: int) -> str:
    row = f"({', '.join('?' * len(upsert.fields))})"
    return upsert.sql(f"VALUES {', '.join([row] * rows)}")
