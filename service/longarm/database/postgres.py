"""PostgreSQL: any number of writers, kept apart by a lock on each experiment's row.

A table's rows are sent as one JSON value, and the tables of one log share one statement. Large rows
are sent on their own, since PostgreSQL is slow to parse megabytes of JSON.
"""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import chain
from typing import Any

import msgspec
import psycopg
from sqlalchemy import Column, Connection, Engine, LargeBinary, Table, create_engine, event
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.dialects.postgresql.base import PGDialect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import ConnectionPoolEntry

from longarm.common.logs import Log
from longarm.database import citus
from longarm.database.errors import UnusableDatabaseError
from longarm.database.postgres_schema import create_schema, find_schema, revoke_default_rights
from longarm.database.postgres_url import PostgresUrl
from longarm.database.transaction import (
    DatabaseRow,
    Locked,
    Lookup,
    Transaction,
    Upsert,
    Write,
)

_SCHEMA_LOCK = int.from_bytes(b"longarm")
_RUNS_BEFORE_PREPARING = 5
_IN_LOG = "experiment_id = %s::integer AND generation = %s::integer"

# Without these, a server that vanished from the network would be waited for without end.
_DEADLINES = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}

# Nothing is set for the session, which a pooler shares with other programs. The idle timeout makes
# a frozen replica release its locks. Sequential scans and sorts are off because the planner takes a
# new log to be tiny, and a connection keeps its plans: they would read the whole log for each
# request, however large it grew.
_BEGIN = """
    BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = {};
    SET LOCAL idle_in_transaction_session_timeout = '10s';
"""
_ON_EVERY_NODE = """
    SET LOCAL lock_timeout = '3s'; SET LOCAL jit = off;
    SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off
"""

# A role's timeouts are meant for requests, not migrations. `transaction_timeout` exists only from
# PostgreSQL 17 on.
_WITHOUT_TIMEOUTS = """
    SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;
    SELECT set_config(name, '0', true) FROM pg_settings WHERE name = 'transaction_timeout'
"""


def create_postgres_engine(url: PostgresUrl) -> Engine:
    options = _DEADLINES | url.options | {"client_encoding": "UTF8"}
    if "," in options.get("host", ""):
        options.setdefault("target_session_attrs", "read-write")
    engine = create_engine(
        "postgresql+psycopg://",
        connect_args={**options, "prepare_threshold": None},
        isolation_level="AUTOCOMMIT",
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: psycopg.Connection, pooled: ConnectionPoolEntry) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            raise UnusableDatabaseError(
                f"the database {url} is encoded in {encoding}, which cannot hold all text: "
                "create one with ENCODING 'UTF8'"
            )
        pooled.info["schema"] = schema = find_schema(connection, url.search_path)
        begin = _BEGIN.format(schema)
        # Citus forwards the whole text that a setting came in, so these must be sent separately.
        pooled.info["begin"] = (
            [begin + citus.SETTINGS, _ON_EVERY_NODE]
            if citus.is_loaded(connection)
            else [begin + _ON_EVERY_NODE]
        )
        # Statements are prepared only on a direct connection. A pooler, which reports a process id
        # of its own, may give each transaction a different session.
        if connection.execute("SELECT pg_backend_pid()").fetchone() == (
            connection.info.backend_pid,
        ):
            connection.prepare_threshold = _RUNS_BEFORE_PREPARING

    return engine


class PostgresTransaction(Transaction):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._pooled = pooled = connection.connection
        assert isinstance(pooled.driver_connection, psycopg.Connection)
        self._driver = pooled.driver_connection
        for statements in pooled.info["begin"]:
            self._driver.execute(statements, prepare=False)

    def begin_reading(self) -> None:
        self._run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def begin_writing(self) -> None:
        pass

    def commit(self) -> None:
        try:
            super().commit()
        except DBAPIError as error:
            # Citus can report a lost node as an internal error. The node may have committed, so
            # this must count as an outage, and not as one item's fault, which would run the batch
            # again.
            raise psycopg.OperationalError(str(error.orig)) from None

    def lock_schema(self) -> None:
        self._driver.execute(_WITHOUT_TIMEOUTS, prepare=False)
        self._run("SELECT pg_advisory_xact_lock(%s)", _SCHEMA_LOCK)
        create_schema(self._driver, self._pooled.info["schema"])

    def close_to_others(self, tables: Collection[str]) -> None:
        revoke_default_rights(self._driver, tables)

    def spread_tables(self) -> None:
        citus.spread_tables(self._driver)

    def lock_experiments(self, names: Collection[str], ids: Collection[int]) -> list[Locked]:
        rows = self._run(
            "SELECT * FROM longarm_lock("
            "string_to_array(%s, ' '), string_to_array(%s, ' ')::integer[])",
            " ".join(names),
            " ".join(map(str, ids)),
        )
        return [Locked(*row) for row in rows.fetchall()]

    def look_up(self, lookup: Lookup, log: Log, keys: Collection[Any]) -> Sequence[DatabaseRow]:
        if not keys:
            return []
        listed = _json([*dict.fromkeys(keys)])
        return self._run(_lookup_sql(lookup), listed, *log * lookup.logs).fetchall()

    def write(self, *writes: Write) -> None:
        small: dict[Log | None, dict[Upsert, Sequence[Any]]] = {}
        statements: dict[str, list[Sequence[Any]]] = {}
        for upsert, log, rows in writes:
            if rows and upsert.is_large:
                same = statements.setdefault(_row_sql(upsert), [])
                same += [(*(log or ()), *row) for row in rows]
            elif rows:
                small.setdefault(log, {})[upsert] = *(log or ()), _json(rows)
        for tables in small.values():
            statements.setdefault(_write_sql(*tables), []).append([*chain(*tables.values())])
        for sql, runs in statements.items():
            if len(runs) == 1:
                self._run(sql, *runs[0])
            else:
                self._cursor(sql).executemany(sql, runs)  # in one round trip

    def insert_if_new(self, table: Table, values: dict[str, Any]) -> int | None:
        statement = insert(table).values(values).on_conflict_do_nothing().returning(table.c.id)
        id_: int | None = self.connection.scalar(statement)
        return id_

    def _run(self, sql: str, *parameters: object) -> psycopg.Cursor:
        prepare = self._driver.prepare_threshold is not None
        return self._cursor(sql).execute(sql, parameters, prepare=prepare)

    def _cursor(self, sql: str) -> psycopg.Cursor:
        """A cursor is kept for each statement, since it caches what it has worked out about the
        types.
        """
        cursor: psycopg.Cursor | None = self._pooled.info.get(sql)
        if cursor is None:
            cursor = self._pooled.info[sql] = self._driver.cursor(binary=True)
        return cursor


def _json(values: Sequence[Any]) -> str:
    return msgspec.json.encode(values).decode()


@cache
def _lookup_sql(lookup: Lookup) -> str:
    """OFFSET 0 makes the planner run the query once for each key, by its index. Given all the keys
    at once, it would scan the whole log whenever its statistics say that the log is small."""
    sources = "jsonb_array_elements_text(%s::jsonb) AS wanted"
    key = _from_text("wanted", lookup.key)
    if lookup.through:
        inner = lookup.through.format(log=_IN_LOG, key=key)
        sources, key = f"{sources}, LATERAL ({inner} OFFSET 0) AS through (key)", "through.key"
    is_whole_condition = lookup.through or not lookup.one_by_one
    found = lookup.sql.format(log=_IN_LOG, key=f"= {key}" if is_whole_condition else key)
    return f"SELECT found.* FROM {sources}, LATERAL ({found} OFFSET 0) AS found"


@cache
def _write_sql(*upserts: Upsert) -> str:
    parts = (f"write_{at} AS ({_rows_sql(upsert)})" for at, upsert in enumerate(upserts))
    return f"WITH {', '.join(parts)} SELECT"


def _rows_sql(upsert: Upsert) -> str:
    columns = upsert.table.columns
    values = [_from_text(f"r->>{at}", columns[name]) for at, name in enumerate(upsert.fields)]
    listed = ", ".join(["%s::integer"] * 2 * upsert.has_log + values)
    return upsert.sql(f"SELECT {listed} FROM jsonb_array_elements(%s::jsonb) AS r")


@cache
def _row_sql(upsert: Upsert) -> str:
    return upsert.sql(f"VALUES ({', '.join(['%s'] * (2 * upsert.has_log + len(upsert.fields)))})")


def _from_text(text: str, column: Column[Any]) -> str:
    if isinstance(column.type, LargeBinary):
        return f"decode({text}, 'base64')"
    return f"({text})::{column.type.compile(PGDialect())}"  # type: ignore[no-untyped-call]
