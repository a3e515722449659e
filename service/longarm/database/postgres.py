"""PostgreSQL: any number of writers, kept apart by a lock on each experiment's row.

A table's rows travel as one JSON value, and a batch's tables share one statement and round trip.
"""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import msgspec
import psycopg
from sqlalchemy import URL, Column, Engine, LargeBinary, Table, create_engine, event
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.dialects.postgresql.base import PGDialect

from longarm.database.transaction import Locked, Lookup, Row, Transaction, Upsert, Write

_SCHEMA_LOCK = int.from_bytes(b"longarm")

# Without these, a server that vanished from the network would be waited for without end.
_DEADLINES = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}

# A frozen replica must let go of its locks. And a plan is kept for as long as its connection
# lasts, so one that was made while a table was small must not scan it: with scans allowed,
# a log that grew from 60 decisions to 10,000 within seconds made feedback time out.
_SETTINGS = """
    SET lock_timeout = '3s'; SET idle_in_transaction_session_timeout = '10s';
    SET enable_seqscan = off; SET jit = off
"""


def create_postgres_engine(url: URL) -> Engine:
    url = url.set(drivername="postgresql+psycopg", query={**_DEADLINES, **url.query})
    engine = create_engine(url, isolation_level="READ COMMITTED", hide_parameters=True)
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: psycopg.Connection, _: object) -> None:
    connection.execute(_SETTINGS)
    connection.commit()


class PostgresTransaction(Transaction):
    def begin_reading(self) -> None:
        self._run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def begin_writing(self) -> None:
        pass

    def lock_schema(self) -> None:
        self._run("SET LOCAL lock_timeout = 0")
        self._run("SELECT pg_advisory_xact_lock(%s)", _SCHEMA_LOCK)

    def lock_experiments(self, names: Collection[str], ids: Collection[int]) -> list[Locked]:
        rows = self._run(
            "SELECT id, revision FROM experiments JOIN states ON experiment_id = id "
            "WHERE name = ANY(string_to_array(%s, ' ')) "
            "OR id = ANY(string_to_array(%s, ' ')::integer[]) "
            "ORDER BY id FOR NO KEY UPDATE OF states",
            " ".join(names),
            " ".join(map(str, ids)),
        )
        return [Locked(*row) for row in rows.fetchall()]

    def look_up(self, lookup: Lookup, keys: Collection[Row]) -> Sequence[Row]:
        return self._run(_lookup_sql(lookup), _json(list(keys))).fetchall() if keys else []

    def write(self, *writes: Write) -> None:
        if wanted := {upsert: _json(rows) for upsert, rows in writes if rows}:
            self._run(_write_sql(*wanted), *wanted.values())

    def insert_if_new(self, table: Table, values: dict[str, Any]) -> int | None:
        statement = insert(table).values(values).on_conflict_do_nothing().returning(table.c.id)
        id_: int | None = self.connection.scalar(statement)
        return id_

    def _run(self, sql: str, *parameters: object) -> psycopg.Cursor:
        # A cursor that runs the same statement again keeps what it worked out about its types.
        pooled = self.connection.connection
        cursor: psycopg.Cursor | None = pooled.info.get(sql)
        if cursor is None:
            assert isinstance(pooled.driver_connection, psycopg.Connection)
            cursor = pooled.info[sql] = pooled.driver_connection.cursor(binary=True)
        return cursor.execute(sql, parameters, prepare=True)


def _json(rows: Sequence[Row]) -> str:
    return msgspec.json.encode(rows).decode()


@cache
def _lookup_sql(lookup: Lookup) -> str:
    keys = "(r->>0)::integer", "(r->>1)::integer", _from_json(2, lookup.key)
    # OFFSET 0 makes the planner run the query once for each key, by its index.
    found = f"{lookup.sql.format(*keys)} OFFSET 0"
    return f"SELECT found.* FROM jsonb_array_elements(%s::jsonb) AS r, LATERAL ({found}) AS found"


@cache
def _write_sql(*upserts: Upsert) -> str:
    parts = (f"write_{at} AS ({_upsert_sql(upsert)})" for at, upsert in enumerate(upserts))
    return f"WITH {', '.join(parts)} SELECT"


def _upsert_sql(upsert: Upsert) -> str:
    columns = upsert.table.columns
    values = ", ".join(_from_json(at, columns[name]) for at, name in enumerate(upsert.fields))
    return upsert.sql(f"SELECT {values} FROM jsonb_array_elements(%s::jsonb) AS r")


def _from_json(position: int, column: Column[Any]) -> str:
    if isinstance(column.type, LargeBinary):
        return f"decode(r->>{position}, 'base64')"
    return f"(r->>{position})::{column.type.compile(PGDialect())}"  # type: ignore[no-untyped-call]
