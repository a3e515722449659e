"""The schema. Times are microseconds since 1970 UTC; blobs are written by `codec`.

There are no foreign keys: a deleted experiment's rows are swept away a few at a time.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData()

UNFINISHED = "status IN ('pending', 'deferred')"


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _log_table(name: str, *parts: Any) -> Table:
    keys = _key("experiment_id", Integer), _key("generation", Integer)
    return Table(name, metadata, *keys, *parts, sqlite_with_rowid=False)


def _numbered_table(name: str, *parts: Any) -> Table:
    """Its ids are never used twice."""
    number = Column("id", Integer, primary_key=True)
    return Table(name, metadata, number, *parts, sqlite_autoincrement=True)


def _partial_index(name: str, column: str, where: str, *more: str) -> Index:
    columns = "experiment_id", "generation", column, *more
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


experiments = _numbered_table(
    "experiments",
    _required("name", Text),
    _required("created_at", BigInteger),
    _required("seed", LargeBinary),
    _required("created_with", Text),
    _required("settings", Text),
    Column("retention", BigInteger),
    UniqueConstraint("name", name="experiments_name"),
)

# What every write changes. Its row is the experiment's lock.
states = Table(
    "states",
    metadata,
    _key("experiment_id", Integer),
    _required("generation", Integer),
    _required("revision", BigInteger),
    Column("next_due", BigInteger),
    _required("choices", BigInteger),
    _required("traffic", LargeBinary),
)

# An experiment's `Learning`, as it was when this many of its decisions had settled.
checkpoints = Table(
    "checkpoints",
    metadata,
    _key("experiment_id", Integer),
    _required("settled", BigInteger),
    _required("learning", LargeBinary),
)

histories = Table(
    "histories", metadata, _key("experiment_id", Integer), _required("buckets", LargeBinary)
)

decisions = _log_table(
    "decisions",
    _key("made_at", BigInteger),
    _required("status", Text),
    Column("reported", Double),
    Column("scale", Double),
    Column("reports", LargeBinary),
    Column("settled_at", BigInteger),
    Column("settled_order", BigInteger),
    _required("token", BigInteger),
    _required("expires_at", BigInteger),
    Column("default_outcome", Double),
    _required("sums", Boolean),
    _required("holdout", Boolean),
    _required("counts_for_lift", Boolean),
    _required("public", Boolean),
    Column("request_id", Text),
    Column("subject", Text),
    Column("payload", Text),
    Column("context", LargeBinary),
    _required("choice", LargeBinary),
    _partial_index("decisions_due", "expires_at", UNFINISHED),
    _partial_index("decisions_settled", "settled_order", "settled_order IS NOT NULL"),
    _partial_index("decisions_subject", "subject", "subject IS NOT NULL", "made_at"),
)

# Apart from the decisions, since many requests of one subject may lead to the same one.
requests = _log_table(
    "requests",
    _key("request_id", Text),
    _key("public", Boolean),
    _required("made_at", BigInteger),
    _required("digest", LargeBinary),
    Index("requests_decision", "made_at"),
)

changes = _numbered_table(
    "changes",
    _required("experiment_id", Integer),
    _required("made_at", BigInteger),
    _required("summary", Text),
    Index("changes_experiment", "experiment_id", "id"),
)

jobs = _numbered_table(
    "jobs",
    _required("experiment_id", Integer),
    _required("generation", Integer),
    _required("created_at", BigInteger),
    _required("rebuild", Text),
    _required("status", Text),
    _required("done", BigInteger),
    _required("total", BigInteger),
    Column("error", Text),
    _required("attempt", Integer),
    _required("leased_until", BigInteger),
    Index("jobs_status", "status"),
)

imports = _numbered_table(
    "imports",
    _required("experiment_id", Integer),
    _required("generation", Integer),
    _required("started_at", BigInteger),
    Column("digest", Text),  # null once it is given up
    Column("job_id", Integer),  # null while its rows arrive
    _required("row_count", BigInteger),
    Column("arms", LargeBinary),  # those of the experiment when the last row had arrived
    UniqueConstraint("experiment_id", "generation", "digest", name="imports_digest"),
)

imported_rows = _log_table(
    "imported_rows",
    _key("import_id", Integer),
    _key("place", BigInteger),
    _required("arm", Text),
    _required("outcome", Double),
    Column("probability", Double),
    Column("context", LargeBinary),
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
)
