import sqlite3
from contextlib import closing, contextmanager

import psycopg


@contextmanager
def write_lock(database_url):
    """Another program keeps every writer waiting."""
    if database_url.startswith("sqlite"):
        path = database_url.removeprefix("sqlite:///")
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute("UPDATE longarm.states SET revision = revision")
            yield
