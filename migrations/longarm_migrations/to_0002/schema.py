"""The tables and indexes that format 0002 adds or replaces."""

from typing import Any

import sqlalchemy as sa
from alembic import op


def create_tables() -> None:
    op.add_column("experiments", sa.Column("sources", sa.LargeBinary))
    op.add_column("experiments", sa.Column("last_id", sa.Integer))
    op.add_column("experiments", sa.Column("size", sa.Integer))
    op.add_column("imported_rows", sa.Column("arms", sa.LargeBinary))
    op.add_column("imported_rows", sa.Column("details", sa.LargeBinary))
    op.execute("UPDATE experiments SET size = length(settings)")
    experiment = "experiment_id", sa.Integer
    op.create_table("traffic_buckets", _key(*experiment), _required("buckets", sa.LargeBinary))
    op.create_table(
        "changes",
        _key("experiment", sa.Text),
        _key("id", sa.Integer),
        _required("made_at", sa.BigInteger),
        _required("summary", sa.Text),
        sa.Column("details", sa.Text),
    )
    _create_log_table(
        "decisions",
        _key("serial", sa.BigInteger),
        _required("made_at", sa.BigInteger),
        _required("expires_at", sa.BigInteger),
        _required("status", sa.Text),
        sa.Column("subject", sa.Text),
        sa.Column("feedback", sa.LargeBinary),
        sa.Column("settled_at", sa.BigInteger),
        sa.Column("settled_order", sa.BigInteger),
        _required("position", sa.Integer),
        rowid=False,
    )
    _create_log_table(
        "choices",
        _key("serial", sa.BigInteger),
        sa.Column("arm_set", sa.LargeBinary),
        _required("choice", sa.LargeBinary),
    )
    _create_log_table("arm_sets", _key("digest", sa.LargeBinary), _required("arms", sa.LargeBinary))
    _create_log_table(
        "requests",
        _key("request_id", sa.Text),
        _key("public", sa.Boolean),
        sa.Column("serial", sa.BigInteger),
        _required("digest", sa.LargeBinary),
        rowid=False,
    )
    _create_log_table(
        "outcome_changes",
        _key("settled_order", sa.BigInteger),
        sa.Column("serial", sa.BigInteger),
        _required("change", sa.LargeBinary),
        rowid=False,
    )
    _create_log_table(
        "feedback_ids",
        _key("digest", sa.LargeBinary),
        sa.Column("serial", sa.BigInteger),
        rowid=False,
    )
    _create_log_table("aliases", _key("alias", sa.Text), sa.Column("subject", sa.Text), rowid=False)
    _create_log_table(
        "held_reports",
        _key("awaited", sa.LargeBinary),
        _key("digest", sa.LargeBinary),
        _required("reported_at", sa.BigInteger),
        _required("kept_until", sa.BigInteger),
        _required("public", sa.Boolean),
        _required("by_subject", sa.Boolean),
        _required("report", sa.Text),
        rowid=False,
    )
    _create_log_table(
        "drop_notices", _key("id", sa.Text), _required("decisions", sa.BigInteger), rowid=False
    )
    _create_log_table(
        "readers",
        _key("name", sa.Text),
        _required("version", sa.Integer),
        _required("position", sa.BigInteger),
        _required("state", sa.LargeBinary),
    )
    _create_log_table(
        "jobs",
        _key("id", sa.Integer),
        _required("created_at", sa.BigInteger),
        sa.Column("kind", sa.Text),
        _required("plan", sa.Text),
        sa.Column("result", sa.Text),
        _required("status", sa.Text),
        _required("done", sa.BigInteger),
        _required("total", sa.BigInteger),
        sa.Column("error", sa.Text),
        _required("attempt", sa.Integer),
        _required("leased_until", sa.BigInteger),
        sa.Column("stalls", sa.Integer),
        sa.Column("replay", sa.LargeBinary),
    )
    _create_log_table(
        "imports",
        _key("id", sa.Integer),
        _required("started_at", sa.BigInteger),
        sa.Column("digest", sa.Text),
        sa.Column("job_id", sa.Integer),
        _required("row_count", sa.BigInteger),
        sa.Column("arms", sa.LargeBinary),
        sa.UniqueConstraint("experiment_id", "generation", "digest", name="imports_file"),
    )
    if op.get_context().dialect.name == "postgresql":
        # These rows are rewritten all the time, so keep them inline, with room for the next
        # version.
        op.execute("ALTER TABLE readers SET (toast_tuple_target = 8160, fillfactor = 50)")
        # These can be megabytes of numbers, and compressing them would hold up the writer.
        for table, column in (
            ("readers", "state"),
            ("jobs", "replay"),
            ("experiments", "settings"),
        ):
            op.execute(f"ALTER TABLE {table} ALTER {column} SET STORAGE EXTERNAL")


def create_indexes() -> None:
    op.create_index("jobs_status", "jobs", ["status"])
    op.create_index("held_reports_due", "held_reports", ["kept_until"])
    _create_index("decisions_due", "expires_at", where="status IN ('pending', 'deferred')")
    _create_index("decisions_settled", "settled_order")
    _create_index("decisions_subject", "subject", "position", "serial")
    _create_index("choices_arms", "arm_set")
    _create_index("requests_decision", "serial")
    _create_index("outcome_changes_decision", "serial")
    _create_index("feedback_ids_decision", "serial")
    _create_index("aliases_subject", "subject")


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _create_log_table(name: str, *parts: Any, rowid: bool = True) -> None:
    log = _key("experiment_id", sa.Integer), _key("generation", sa.Integer)
    op.create_table(name, *log, *parts, sqlite_with_rowid=rowid)


def _create_index(name: str, first: str, *more: str, where: str | None = None) -> None:
    table, columns = name.rpartition("_")[0], ["experiment_id", "generation", first, *more]
    condition = sa.text(where or f"{first} IS NOT NULL")
    op.create_index(name, table, columns, sqlite_where=condition, postgresql_where=condition)
