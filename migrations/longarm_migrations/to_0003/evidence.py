"""Gives each experiment the new sums behind its verdict.

If the log is complete, a job rebuilds the sums from it while the server runs. If retention has
deleted some of it, the old sums are converted instead. This step reads the traffic as 0.2.0 stored
it, so it must run first.
"""

import json
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op
from msgspec import DecodeError, msgpack

from longarm_migrations.to_0003 import codec, sums

_NAMES = ["evidence", "segments", "waits"]
_OWN = "experiment_id = :id AND generation = :generation"
_EXPERIMENT = sa.text(
    "SELECT generation, created_at, seed, settings, sources, last_id, traffic FROM experiments "
    "JOIN states ON id = experiment_id WHERE id = :id"
)
_READERS = f"readers WHERE {_OWN} AND name IN ('evidence', 'segments', 'waits')"
_LOGGED = sa.text(f"SELECT count(settled_order) FROM decisions WHERE {_OWN}")
_UNFINISHED = sa.text(f"SELECT plan FROM jobs WHERE {_OWN} AND status IN ('queued', 'running')")
_STORE = sa.text(f"UPDATE readers SET version = 2, state = :state WHERE {_OWN} AND name = :name")
_FILL_IN = [
    "UPDATE experiments SET last_id = :job WHERE id = :id",
    "INSERT INTO jobs (experiment_id, generation, id, created_at, plan, status, done, total, "
    "attempt, leased_until) VALUES (:id, :generation, :job, :created_at, :plan, 'queued', 0, 0, "
    "0, 0)",
]
_PLAN = json.dumps({"readers": _NAMES, "summary": "Fill in the verdict"})
_SETTLED, _DRAWS, _FORGOTTEN = 4, 13, 2
"""The indexes of these fields in the stored traffic, and of the last in the stored sources."""


def upgrade() -> None:
    connection = op.get_bind()
    for id_ in connection.scalars(sa.text("SELECT id FROM experiments")).all():
        old = connection.execute(_EXPERIMENT, {"id": id_}).one()
        keys, traffic = {"id": id_, "generation": old.generation}, msgpack.decode(old.traffic)
        stored = connection.execute(sa.text(f"SELECT name, state FROM {_READERS}"), keys)
        states = {row.name: row.state for row in stored}
        known = traffic[_SETTLED] - (msgpack.decode(old.sources)[_FORGOTTEN] if old.sources else 0)
        if connection.scalar(_LOGGED, keys) < known and (new := _converted(states, old, traffic)):
            for name, state in new.items():
                connection.execute(_STORE, keys | {"name": name, "state": state})
            continue
        connection.execute(sa.text(f"DELETE FROM {_READERS}"), keys)
        if states and _PLAN not in connection.scalars(_UNFINISHED, keys).all():
            job = {"job": old.last_id + 1, "created_at": old.created_at, "plan": _PLAN}
            for statement in _FILL_IN:
                connection.execute(sa.text(statement), keys | job)


def _converted(states: dict[str, bytes], old: sa.Row[Any], traffic: list[Any]) -> dict[str, bytes]:
    """Convert the readers' states. If one is unreadable, return none, so that all are rebuilt."""
    converter = sums.Converter(traffic[_DRAWS], bytes(old.seed), json.loads(old.settings))
    try:
        decoded = {name: codec.decode(state) for name, state in states.items()}
    except DecodeError:
        return {}
    steps: dict[str, Callable[[Any], Any]] = {
        "evidence": converter.evidence,
        "segments": converter.segments,
        "waits": _waits,
    }
    return {name: codec.encode(steps[name](one)) for name, one in decoded.items()}


def _waits(state: list[Any]) -> Any:
    lengths, (width, start, open_bucket), closed = state
    buckets = closed | {start: open_bucket}
    counts = {(at, arm): round(n) for at, bucket in buckets.items() for arm, n in bucket.items()}
    return lengths, {"width": width, "counts": counts, "is_by_arm": all(arm for _, arm in counts)}
