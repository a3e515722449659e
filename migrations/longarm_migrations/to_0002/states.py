"""Splits each experiment's single blob of learned state into its sources and two readers.

The new readers get a job, which builds them from the log while the server runs.
"""

from typing import Any

import sqlalchemy as sa
from msgspec import msgpack

_OLD = sa.text(
    "SELECT generation, created_at, choices, traffic, settled, learning, buckets FROM states "
    "JOIN checkpoints USING (experiment_id) JOIN histories USING (experiment_id) "
    "JOIN experiments ON id = experiment_id WHERE id = :id"
)
_WRITES = [
    "UPDATE experiments SET sources = :sources, last_id = :last_id WHERE id = :id",
    "UPDATE states SET traffic = :traffic, revision = revision + 1 WHERE experiment_id = :id",
    "INSERT INTO traffic_buckets VALUES (:id, :buckets)",
    "INSERT INTO readers VALUES (:id, :generation, 'learning', 1, :position, :learning)",
    "INSERT INTO readers VALUES (:id, :generation, 'totals', 1, :position, :totals)",
]
_FILL_IN = sa.text(
    "INSERT INTO jobs (experiment_id, generation, id, created_at, plan, status, done, total, "
    "attempt, leased_until) VALUES (:id, :generation, :last_id, :created_at, :rebuild, 'queued', "
    "0, 0, 0, 0)"
)
_REBUILD = '{"readers": ["evidence", "segments", "waits"], "summary": "Fill in the verdict"}'
_HEAVIEST = sa.text(
    "SELECT max(length(choice) + coalesce(length(context), 0) + coalesce(length(payload), 0)) "
    "FROM old_decisions WHERE experiment_id = :id UNION ALL "
    "SELECT max(length(context)) FROM imported_rows WHERE experiment_id = :id"
)
_LAST_MADE_AT = 8
"""The index of `last_made_at` in the stored traffic. That time was also the last decision's key."""


def convert(connection: sa.Connection, last_id: int) -> None:
    for id_ in connection.scalars(sa.text("SELECT id FROM experiments")).all():
        old = connection.execute(_OLD, {"id": id_}).one()
        heaviest = max(size or 0 for size in connection.scalars(_HEAVIEST, {"id": id_}))
        values = {name: msgpack.encode(value) for name, value in _blobs(old, heaviest).items()}
        keys = {"id": id_, "generation": old.generation, "position": old.settled}
        keys |= {"last_id": last_id + 1, "created_at": old.created_at}
        for statement in _WRITES:
            connection.execute(sa.text(statement), values | keys)
        connection.execute(_FILL_IN, keys | {"rebuild": _REBUILD})


def _blobs(old: sa.Row[Any], heaviest: int) -> dict[str, Any]:
    results, (imports, voids), policy = msgpack.decode(old.learning)
    (count, _, _), imported, voided, by_arm, by_size, _, _, timeline = results
    traffic_buckets, outcome_buckets = msgpack.decode(old.buckets)
    traffic = msgpack.decode(old.traffic)
    return {
        "sources": [imports, voids, old.settled - (count - imported) - voided],
        "traffic": [*traffic, old.choices, traffic[_LAST_MADE_AT], heaviest],
        "buckets": traffic_buckets,
        "learning": {
            "policy": {
                "version": policy["version"],
                "updates": policy["lessons"],
                "learner": policy["learner"],
            },
            "limiter": None,
            "attention": {},
            "by_arm": {arm: counts[1:] for arm, (counts, *_) in by_arm.items() if any(counts[1:])},
            "by_size": {size: counts[1:] for size, counts in by_size.items() if any(counts[1:])},
        },
        "totals": {
            "count": count,
            "imported": imported,
            "by_arm": {
                arm: {"count": counts[0], "total": total, "imported": own}
                for arm, (counts, total, own, _) in by_arm.items()
            },
            "by_size": {size: counts[0] for size, counts in by_size.items()},
            "timeline": timeline,
            "buckets": outcome_buckets,
        },
    }
