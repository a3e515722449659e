"""Copies a SQLite database as it was at one moment, while others keep writing to it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from longarm.database.connection import Database
from longarm.database.errors import UnusableDatabaseError
from longarm.database.postgres_url import PostgresUrl


def copy_database(url: str, target: Path) -> None:
    """`target` must be empty or not exist."""
    with closing(Database(url)) as database:
        if isinstance(database.url, PostgresUrl):
            raise UnusableDatabaseError(
                "only SQLite is backed up here; for PostgreSQL, run: "
                f"pg_dump --format=custom --file=longarm.dump {database}"
            )
        source = Path(str(database.url.database))
    if not source.is_file():
        raise UnusableDatabaseError(f"there is no database at {source}; name it with --database")
    try:
        with closing(sqlite3.connect(source)) as connection:
            if not connection.execute("SELECT 1 FROM pragma_table_info('experiments')").fetchall():
                raise UnusableDatabaseError(f"{source} is not a Longarm database")
            # One read transaction, which blocks no writer. Unlike a copy of the pages, it also
            # leaves behind whatever remains of deleted rows.
            connection.execute("VACUUM INTO ?", (str(target),))
    except sqlite3.Error as error:
        raise UnusableDatabaseError(f"cannot back up {source}: {error}") from None
