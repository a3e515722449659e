"""Decisions apart from their choices and arm sets, and the learner apart from the totals.

The old tables are renamed, copied from in chunks, and dropped, all in one transaction.
"""

import sqlalchemy as sa
from alembic import op

from longarm_migrations.to_0002 import log, schema, states

revision = "0002"
down_revision = "0001"

_COPIED = {
    "imports": "experiment_id, generation, id, started_at, digest, job_id, row_count, arms",
    "jobs": "experiment_id, generation, id, created_at, rebuild, status, done, total, error, "
    "attempt, leased_until",
}
_NUMBERED = [*_COPIED, "changes"]
_REPLACED = [*_NUMBERED, "decisions", "requests"]
_OLD_INDEXES = "decisions_due decisions_settled decisions_subject jobs_status requests_decision"


def upgrade() -> None:
    connection = op.get_bind()
    is_postgres = connection.dialect.name == "postgresql"
    if is_postgres:
        # Running replicas lock these first, so this waits for them and cannot deadlock.
        op.execute("LOCK TABLE experiments, states")
        op.execute("SET LOCAL idle_in_transaction_session_timeout = '5min'")
    else:
        # Freed pages would otherwise keep a copy of every subject, out of an erasure's reach.
        op.execute("PRAGMA secure_delete = ON")

    last_id = max(_last_id(connection, table) for table in _NUMBERED)
    for index in _OLD_INDEXES.split():
        op.drop_index(index)
    for table in _REPLACED:
        op.rename_table(table, f"old_{table}")
        if is_postgres:
            op.execute(f"ALTER INDEX {table}_pkey RENAME TO old_{table}_pkey")
    schema.create_tables()

    for table, columns in _COPIED.items():
        renamed = columns.replace("rebuild", "plan")
        op.execute(f"INSERT INTO {table} ({renamed}) SELECT {columns} FROM old_{table}")
    op.execute(
        "INSERT INTO requests (experiment_id, generation, request_id, public, serial, digest) "
        "SELECT experiment_id, generation, request_id, public, made_at, digest FROM old_requests"
    )
    op.execute(
        "INSERT INTO changes (experiment, id, made_at, summary) SELECT name, old.id, made_at, "
        "summary FROM old_changes AS old JOIN experiments ON experiments.id = experiment_id"
    )
    states.convert(connection, last_id)
    log.convert(connection)
    schema.create_indexes()

    op.drop_column("states", "choices")
    for table in ("checkpoints", "histories", *(f"old_{table}" for table in _REPLACED)):
        op.drop_table(table)
    if not is_postgres:
        op.execute("PRAGMA secure_delete = FAST")


def _last_id(connection: sa.Connection, table: str) -> int:
    """The highest that was ever given out, since a caller may hold one whose row is gone."""
    if connection.dialect.name == "postgresql":
        return int(connection.scalar(sa.text(f"SELECT last_value FROM {table}_id_seq")))
    query = sa.text("SELECT seq FROM sqlite_sequence WHERE name = :table")
    return int(connection.scalar(query, {"table": table}) or 0)
