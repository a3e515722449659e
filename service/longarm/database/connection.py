"""A database, opened from its URL, and the transactions that it hands out."""

import sqlite3
from collections.abc import Callable
from typing import TypeVar

import psycopg
from sqlalchemy import URL, exc, make_url

from longarm.common.errors import DatabaseUnavailableError
from longarm.database.errors import UnusableDatabaseError
from longarm.database.postgres import PostgresTransaction, create_postgres_engine
from longarm.database.postgres_url import PostgresUrl, parse_postgres_url
from longarm.database.sqlite import SqliteTransaction, create_sqlite_engine
from longarm.database.transaction import Transaction

T = TypeVar("T")

_OLDEST_SQLITE = 3, 35
_OUTAGES = (
    sqlite3.OperationalError,
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.ProtocolViolation,  # what a pooler raises when it cannot reach the server
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.InternalError_,  # how Citus can report a node that is down
    exc.TimeoutError,
)
# Errors in a cluster that a retry may cure: a node has restarted, or two writers locked the copied
# tables in different orders.
_TRANSIENT = (
    psycopg.errors.ConnectionFailure,
    psycopg.errors.InternalError_,
    psycopg.errors.DeadlockDetected,
)


class Database:
    """A pool of connections to SQLite or PostgreSQL."""

    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self._transaction: type[Transaction]
        if isinstance(self.url, PostgresUrl):
            self._engine, self._transaction = create_postgres_engine(self.url), PostgresTransaction
        else:
            self._engine, self._transaction = create_sqlite_engine(self.url), SqliteTransaction

    def __str__(self) -> str:
        return str(self.url)

    def run(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, and commit it. `work` may be run twice.

        Raises `DatabaseUnavailableError`, with the driver's error as its cause, in an outage.
        """
        try:
            try:
                return self._attempt(work)
            except _TryAgainError:
                return self._attempt(work)
        except Exception as error:
            cause = driver_error(error)
            if not isinstance(cause, _OUTAGES):
                raise
            raise DatabaseUnavailableError("the database did not answer; try again") from cause

    def close(self) -> None:
        self._engine.dispose()

    def _attempt(self, work: Callable[[Transaction], T]) -> T:
        with self._engine.begin() as connection:
            driver = connection.connection.driver_connection
            try:
                result = work(transaction := self._transaction(connection))
            except Exception as error:
                cause = driver_error(error)
                is_standby = isinstance(cause, psycopg.errors.ReadOnlySqlTransaction)
                if is_standby or getattr(driver, "closed", False):
                    # After a restart or a failover, all the pooled connections are stale.
                    connection.invalidate()
                    self._engine.dispose()
                elif not isinstance(cause, _TRANSIENT):
                    raise
                if isinstance(cause, psycopg.errors.IdleInTransactionSessionTimeout):
                    raise  # the same work would be as slow again
                raise _TryAgainError from cause
            transaction.commit()
            return result


class _TryAgainError(Exception):
    """Nothing was committed, and the cause may be gone."""


def driver_error(error: BaseException) -> BaseException:
    """The driver's own error, where `error` only wraps it."""
    if isinstance(error, _TryAgainError | DatabaseUnavailableError):
        return error.__cause__ or error
    return error.orig or error if isinstance(error, exc.DBAPIError) else error


def _parse(text: str) -> URL | PostgresUrl:
    if postgres := parse_postgres_url(text):
        return postgres
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        url = None
    if url and url.drivername == "sqlite" and not url.host:
        if url.database in (None, "", ":memory:"):
            raise UnusableDatabaseError("SQLite needs a file, as in sqlite:///longarm.db")
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise UnusableDatabaseError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and Longarm needs 3.35 or "
                "later: upgrade it, or use PostgreSQL"
            )
        return url
    raise UnusableDatabaseError(
        "the database URL must look like sqlite:///longarm.db "
        "or postgresql://user:password@host:5432/name"
    )
