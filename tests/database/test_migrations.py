import sys
from contextlib import ExitStack, closing
from subprocess import PIPE, Popen

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from longarm.database import tables
from longarm.database.connection import Database
from longarm.database.errors import UnusableDatabaseError
from longarm.database.migrations import VERSION_TABLE, migrate
from longarm.keys import repository as keys
from tests.support.api import assert_refused, serving
from tests.support.stored import execute, query


def migrate_url(url):
    with closing(Database(url)) as database:
        migrate(database)


def test_the_migrations_lead_to_the_tables_that_the_code_expects(database_url):
    def differences(transaction):
        options = {"version_table": VERSION_TABLE}
        context = MigrationContext.configure(transaction.connection, opts=options)
        return compare_metadata(context, tables.metadata)

    migrate_url(database_url)
    migrate_url(database_url)
    assert query(database_url, differences) == []


MIGRATE_ON_CUE = """
import sys
from longarm.database.connection import Database
from longarm.database.migrations import migrate

input("ready\\n")
migrate(Database(sys.argv[1]))
"""


@pytest.mark.thorough
def test_several_processes_may_migrate_an_empty_database_at_once(database_url):
    command = [sys.executable, "-c", MIGRATE_ON_CUE, database_url]
    with ExitStack() as stack:
        racers = [stack.enter_context(Popen(command, stdin=PIPE, stdout=PIPE)) for _ in range(3)]
        for racer in racers:
            racer.stdout.readline()
        for racer in racers:
            racer.stdin.write(b"\n")
            racer.stdin.flush()
        assert [racer.wait(60) for racer in racers] == [0, 0, 0]
    assert query(database_url, keys.every) == []


def test_a_database_from_a_newer_version_is_refused(database_url):
    migrate_url(database_url)
    upgrade = text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    query(database_url, lambda transaction: transaction.connection.execute(upgrade))
    with pytest.raises(UnusableDatabaseError, match=r"newer Longarm.*9999"):
        migrate_url(database_url)


def test_a_replica_stands_down_once_a_newer_one_has_upgraded_the_database(database_url):
    with serving(database_url) as old:
        name = old.create()
        assert old.head("/readyz").status_code == 200
        execute(database_url, text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
        for refused in (old.post("/act", json={"experiment": name}), old.get("/readyz")):
            assert_refused(refused, 503, "database_unavailable", "newer Longarm")
        assert old.head("/healthz").status_code == 200
