import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from longarm.database.connection import Database


def write(transaction):
    transaction.begin_writing()
    transaction.connection.exec_driver_sql("CREATE TABLE notes (text)")


@pytest.mark.parametrize("work", [write, lambda transaction: transaction.overwrite_deleted()])
def test_no_other_writer_gets_a_turn_until_a_checkpoint_is_over(tmp_path, work):
    """The checkpoint that follows a commit is a part of the driver's call."""

    def is_free():
        with closing(sqlite3.connect(tmp_path / "longarm.db-lock", timeout=0)) as other:
            try:
                return bool(other.execute("BEGIN IMMEDIATE"))
            except sqlite3.OperationalError:
                return False

    after_commit = []
    with closing(Database(f"sqlite:///{tmp_path / 'longarm.db'}")) as database:
        event.listen(database._engine, "reset", lambda *_: after_commit.append(is_free()))
        database.run(work)
        assert after_commit == [False]
        assert is_free()
        database.run(lambda transaction: transaction.begin_reading())
        assert after_commit == [False, True]
