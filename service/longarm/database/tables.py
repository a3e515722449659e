"""The schema. Times are microseconds since 1970 UTC; blobs are written by `codec`.

There are no foreign keys: a deleted experiment's rows are swept away a few at a time.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    and_,
    text,
)

from longarm.common.logs import Log

metadata = MetaData()

REVISION = "0003"
"""The latest migration."""

UNFINISHED = "status IN ('pending', 'deferred')"


def in_log(table: Table, log: Log) -> ColumnElement[bool]:
    return and_(table.c.experiment_id == log.experiment_id, table.c.generation == log.generation)


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _experiment_table(name: str, *parts: Any) -> Table:
    return Table(name, metadata, _key("experiment_id", Integer), *parts)


def _log_table(name: str, *parts: Any, wide: bool = False) -> Table:
    """A table keyed by a log. A `wide` table keeps its rowid: without one, SQLite gives every row
    of over a kilobyte a page of its own.
    """
    keys = _key("experiment_id", Integer), _key("generation", Integer)
    return Table(name, metadata, *keys, *parts, sqlite_with_rowid=wide)


def _index(name: str, column: str, *more: str, where: str | None = None) -> Index:
    """An index within a log. It is always partial, even if the condition leaves nothing out.

    Otherwise, while a table is small, PostgreSQL would pick this index in place of the primary key,
    since both start with the log.
    """
    condition = text(where or f"{column} IS NOT NULL")
    columns = "experiment_id", "generation", column, *more
    return Index(name, *columns, sqlite_where=condition, postgresql_where=condition)


experiments = Table(
    "experiments",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("name", Text),
    _required("created_at", BigInteger),
    _required("seed", LargeBinary),
    _required("created_with", Text),
    _required("settings", Text),
    Column("retention", BigInteger),
    Column("sources", LargeBinary),
    Column("last_id", Integer),  # the last id given to a change, a job or an import
    Column("size", Integer),  # the length of its settings
    UniqueConstraint("name", name="experiments_name"),
    sqlite_autoincrement=True,  # an id is never used twice
)

# The counts that every write changes. An experiment's row here is also its lock.
states = _experiment_table(
    "states",
    _required("generation", Integer),
    _required("revision", BigInteger),
    Column("next_due", BigInteger),
    _required("traffic", LargeBinary),
)

traffic_buckets = _experiment_table("traffic_buckets", _required("buckets", LargeBinary))

# This is keyed by the experiment's name, since the record of changes outlasts a deletion.
changes = Table(
    "changes",
    metadata,
    _key("experiment", Text),
    _key("id", Integer),
    _required("made_at", BigInteger),
    _required("summary", Text),
    Column("details", Text),
)

# The part of a decision that changes during its life.
decisions = _log_table(
    "decisions",
    _key("serial", BigInteger),
    _required("made_at", BigInteger),
    _required("expires_at", BigInteger),
    _required("status", Text),
    Column("subject", Text),
    Column("feedback", LargeBinary),
    Column("settled_at", BigInteger),
    Column("settled_order", BigInteger),
    _required("position", Integer),
    Column("served", BigInteger),
    Column("voided", Boolean),
    _index("decisions_due", "expires_at", where=UNFINISHED),
    _index("decisions_settled", "settled_order"),
    _index("decisions_subject", "subject", "position", "serial"),
)

# The rest of a decision, which is larger and is written once.
choices = _log_table(
    "choices",
    _key("serial", BigInteger),
    Column("arm_set", LargeBinary),
    _required("choice", LargeBinary),
    _index("choices_arms", "arm_set"),
    wide=True,
)

arm_sets = _log_table(
    "arm_sets", _key("digest", LargeBinary), _required("arms", LargeBinary), wide=True
)

# Requests have their own table, since many requests of one subject may get the same decision.
requests = _log_table(
    "requests",
    _key("request_id", Text),
    _key("public", Boolean),
    Column("serial", BigInteger),
    _required("digest", LargeBinary),
    _index("requests_decision", "serial"),
)

# Log entries other than a decision settling: metrics, and late or adjusting feedback.
outcome_changes = _log_table(
    "outcome_changes",
    _key("settled_order", BigInteger),
    Column("serial", BigInteger),
    _required("change", LargeBinary),
    _index("outcome_changes_decision", "serial"),
)

# Which decision a subject's feedback went to, by a digest of the subject and the `feedback_id`.
feedback_ids = _log_table(
    "feedback_ids",
    _key("digest", LargeBinary),
    Column("serial", BigInteger),
    _index("feedback_ids_decision", "serial"),
)

# The id that a subject got at a login, and their first id, under which their decisions are stored.
aliases = _log_table(
    "aliases",
    _key("alias", Text),
    _key("public", Boolean),
    Column("subject", Text),
    _index("aliases_subject", "subject"),
)

# Feedback that arrived before an SDK had uploaded its decision.
held_reports = _log_table(
    "held_reports",
    _key("awaited", LargeBinary),
    _key("digest", LargeBinary),
    _required("reported_at", BigInteger),
    _required("kept_until", BigInteger),
    _required("public", Boolean),
    _required("by_subject", Boolean),
    _required("report", Text),
    _index("held_reports_due", "kept_until"),
)

# SDKs' notices of decisions that they dropped. Each has an id, so that it counts once.
drop_notices = _log_table(
    "drop_notices",
    _key("id", Text),
    _required("decisions", BigInteger),
    Column("noticed_at", BigInteger),
)

# A reader of the log, as it was after the entry whose `settled_order` is `position`.
readers = _log_table(
    "readers",
    _key("name", Text),
    _required("version", Integer),
    _required("position", BigInteger),
    _required("state", LargeBinary),
    wide=True,
)

jobs = _log_table(
    "jobs",
    _key("id", Integer),
    _required("created_at", BigInteger),
    Column("kind", Text),  # null for a rebuild
    _required("plan", Text),
    Column("result", Text),
    _required("status", Text),
    _required("done", BigInteger),
    _required("total", BigInteger),
    Column("error", Text),
    _required("attempt", Integer),
    _required("leased_until", BigInteger),
    Column("stalls", Integer),  # attempts since it last saved progress
    Column("replay", LargeBinary),  # saved progress, for the process that takes it over
    Index("jobs_status", "status"),
    wide=True,
)

imports = _log_table(
    "imports",
    _key("id", Integer),
    _required("started_at", BigInteger),
    Column("digest", Text),  # null once the import is abandoned
    Column("job_id", Integer),  # null while its rows arrive
    _required("row_count", BigInteger),
    Column("arms", LargeBinary),  # the experiment's arms when the last row had arrived
    UniqueConstraint("experiment_id", "generation", "digest", name="imports_file"),
    wide=True,
)

imported_rows = _log_table(
    "imported_rows",
    _key("import_id", Integer),
    _key("place", BigInteger),
    _required("arm", Text),
    _required("outcome", Double),
    Column("probability", Double),
    Column("context", LargeBinary),
    Column("arms", LargeBinary),
    Column("details", LargeBinary),  # the row's other fields
)

discarded_logs = _log_table("discarded_logs")

api_keys = Table(
    "api_keys",
    metadata,
    _key("id", Text),
    _required("digest", LargeBinary),
    _required("role", Text),
    Column("experiments", Text),
    Column("note", Text),
    _required("created_at", BigInteger),
    Column("local", Boolean),  # null stands for false
)

# Who is signed in to the dashboard, by a digest of their cookie and their key.
sessions = Table(
    "sessions", metadata, _key("digest", LargeBinary), _required("expires_at", BigInteger)
)

# One row: the time by which data is deleted. See `runtime/steady_clock`.
steady_clock = Table(
    "steady_clock",
    metadata,
    _key("id", Integer),
    _required("time", BigInteger),
    _required("lag", BigInteger),
    _required("lagging_since", BigInteger),
)

COPIED = [experiments, changes, jobs, imports, discarded_logs]
"""Every node of a cluster has a full copy of these, so a query may search across experiments."""

DISTRIBUTED = [
    table
    for table in metadata.tables.values()
    if "experiment_id" in table.c and table not in COPIED
]
"""A cluster splits these by experiment. Only `states` is ever searched across experiments."""
