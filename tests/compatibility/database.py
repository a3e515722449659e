"""A released database on SQLite or PostgreSQL, made with none of today's code."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg

from tests.compatibility.releases import Release


def load(release: Release, url: str) -> None:
    """Fill an empty database."""
    content = release.read("database.sqlite.xz")
    if url.startswith("sqlite:///"):
        Path(url.removeprefix("sqlite:///")).write_bytes(content)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "longarm.db")
        path.write_bytes(content)
        copy_to_postgresql(path, url, release.read("postgresql.sql").decode())


def copy_to_postgresql(path: Path, url: str, schema: str) -> None:
    """A release stores the same rows in both, so only the schema is PostgreSQL's own."""
    with closing(sqlite3.connect(path)) as source, psycopg.connect(url) as target:
        target.execute(schema)
        target.execute("SET search_path = longarm, public")
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in source.execute(tables):
            rows = source.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{name}"' for name, *_ in rows.description)
            with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        for counter in source.execute("SELECT name, seq FROM sqlite_sequence"):
            target.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", counter)
