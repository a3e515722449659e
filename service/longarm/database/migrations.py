"""Brings a database's schema up to date."""

import sqlite3

import psycopg
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from longarm.common.errors import DatabaseUnavailableError
from longarm.database.connection import Database, driver_error
from longarm.database.errors import UnusableDatabaseError
from longarm.database.tables import REVISION, metadata
from longarm.database.transaction import Transaction

VERSION_TABLE = "longarm_version"


def migrate(database: Database) -> None:
    """Migrate in one transaction and under a lock, so any number of processes may start at once."""
    try:
        database.run(upgrade)
        database.run(_spread)
    except (DatabaseUnavailableError, DBAPIError, sqlite3.Error, psycopg.Error) as error:
        cause = str(driver_error(error)).partition("\n")[0]
        raise UnusableDatabaseError(f"cannot use the database {database}: {cause}") from None


def upgrade(transaction: Transaction, revision: str = "head") -> None:
    transaction.lock_schema()
    options = {"version_table": VERSION_TABLE}
    config = Config(attributes={"connection": transaction.connection, **options})
    config.set_main_option("script_location", "longarm_migrations:")

    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    stored = MigrationContext.configure(transaction.connection, opts=options).get_current_revision()
    if stored is not None and stored not in known:
        raise UnusableDatabaseError(
            f"the database was written by a newer Longarm (its schema is {stored}, and this "
            f"version knows up to {max(known)}): upgrade Longarm"
        )
    command.upgrade(config, revision)
    if revision == "head" and stored != REVISION:
        transaction.close_to_others([VERSION_TABLE, *metadata.tables])


def _spread(transaction: Transaction) -> None:
    """This runs after the upgrade has committed, since Citus may need the schema in another
    session.
    """
    transaction.lock_schema()
    transaction.spread_tables()


def check_revision(stored: str) -> None:
    if stored != REVISION:
        raise DatabaseUnavailableError(
            "a newer Longarm has upgraded the database, so this replica must be replaced; try again"
        )


def check_is_current(transaction: Transaction) -> None:
    check_revision(transaction.connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
