"""Adds the log's new columns, and splits each experiment's traffic into `State` and `Traffic`."""

import json
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from alembic import op
from msgspec import msgpack

_TRAFFIC: dict[str, Any] = {
    **dict.fromkeys(["decisions", "pending", "expired", "deferred", "settled"], 0),
    "by_arm": {},
    "recent_blocks": [{}, {}],
    "timeline": [1_000_000, 0, {}],
    "last_made_at": 0,
    "feedback": 0,
    "last_feedback_at": None,
    "decisions_at_last_feedback": 0,
    "vector_length": None,
    **dict.fromkeys(["draws", "last_serial", "heaviest"], 0),
    "feedback_by_arm": {},
    "subjects": [0, {}],
    "outcome_changes": 0,
    "has_aliases": False,
    "has_rankings": False,
    "agreement": [0, 0.0, 0.0],
    "removed": {},
    "local": [None, b"", 0, 0],
    "withdrawn": 0,
    "rewrites": 0,
}
"""The traffic's fields in 0.2.0, in their stored order, with defaults for a list that
ends early.
"""
_BLOCK = 500
_ARM_SET = 11
"""The index of the arm set in a stored choice. The selection, probabilities and index follow it."""

_IN_LOG = "experiment_id = :id AND generation = :generation"
_GENERATION = sa.text("SELECT generation FROM states WHERE experiment_id = :id")
_ARMS = sa.text(f"SELECT arms FROM arm_sets WHERE {_IN_LOG} AND digest = :digest")
_REPORTED = sa.text(
    "SELECT serial, feedback, choice FROM decisions JOIN choices "
    f"USING (experiment_id, generation, serial) WHERE {_IN_LOG} AND serial > :after "
    "AND status = 'pending' AND feedback IS NOT NULL ORDER BY serial LIMIT 200"
)


def upgrade() -> None:
    op.add_column("decisions", sa.Column("served", sa.BigInteger))
    op.add_column("decisions", sa.Column("voided", sa.Boolean))
    _mark_aliases()
    run = op.get_bind().execute
    query = "SELECT id, settings FROM experiments"
    for id_, text in run(sa.text(query)).all():
        settings, key = json.loads(text), {"id": id_}
        blob = run(
            sa.text("SELECT traffic FROM states WHERE experiment_id = :id"), key
        ).scalar_one()
        old = _TRAFFIC | dict(zip(_TRAFFIC, msgpack.decode(blob), strict=False))
        new = msgpack.encode([_state(old, settings), _traffic(old, _so_far(id_))])
        run(
            sa.text("UPDATE states SET traffic = :new WHERE experiment_id = :id"),
            key | {"new": new},
        )
        holdout = settings.get("holdout")
        if settings.get("shadow") or (holdout and holdout.get("arm") is None):
            # 0.2.0 left a baseline out of a request's digest if it was the first of its arms. An
            # empty digest matches any body, so a retry of such a request is still answered.
            blank = "UPDATE requests SET digest = :empty WHERE experiment_id = :id"
            run(sa.text(blank), key | {"empty": b""})


def _mark_aliases() -> None:
    """Add `public` to the aliases. The old ones' keys are not known, so they still hold for all
    keys.
    """
    op.drop_index("aliases_subject")
    op.rename_table("aliases", "old_aliases")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER INDEX aliases_pkey RENAME TO old_aliases_pkey")
    key = [("experiment_id", sa.Integer), ("generation", sa.Integer), ("alias", sa.Text)]
    op.create_table(
        "aliases",
        *(sa.Column(*column, primary_key=True, autoincrement=False) for column in key),
        sa.Column("public", sa.Boolean, primary_key=True),
        sa.Column("subject", sa.Text),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO aliases SELECT experiment_id, generation, alias, false, subject "
        "FROM old_aliases"
    )
    op.drop_table("old_aliases")
    columns, where = ["experiment_id", "generation", "subject"], sa.text("subject IS NOT NULL")
    op.create_index(
        "aliases_subject", "aliases", columns, sqlite_where=where, postgresql_where=where
    )


def _so_far(experiment_id: int) -> dict[str, list[float]]:
    """By arm, how many pending decisions have had an outcome, and the sum of those outcomes."""
    connection, serial, found = op.get_bind(), -1, dict[str, list[float]]()
    key = {"id": experiment_id}
    key["generation"] = connection.execute(_GENERATION, key).scalar_one()

    @lru_cache(maxsize=16)
    def names(digest: bytes) -> list[str]:
        blob = connection.execute(_ARMS, key | {"digest": digest}).scalar_one()
        return [arm if isinstance(arm, str) else arm[0] for arm in msgpack.decode(blob)]

    while rows := connection.execute(_REPORTED, key | {"after": serial}).all():
        for row in rows:
            digest, selection, _, index = msgpack.decode(row.choice)[_ARM_SET : _ARM_SET + 4]
            if (outcome := msgpack.decode(row.feedback)[0].get("")) is not None:
                own = found.setdefault(
                    names(digest)[selection[index] if selection else index], [0, 0.0]
                )
                own[:] = own[0] + 1, own[1] + outcome
        serial = rows[-1].serial
    return found


def _state(old: dict[str, Any], settings: dict[str, Any]) -> list[Any]:
    goes_by_salt, signing_key, published_at, *_ = old["local"]
    return [
        *(old[name] for name in ("last_serial", "draws", "settled", "outcome_changes", "rewrites")),
        old["decisions"] + old["withdrawn"],
        *(old[name] for name in ("feedback", "last_made_at", "last_feedback_at", "vector_length")),
        *(old[name] for name in ("removed", "has_rankings", "has_aliases")),
        False,
        bool(settings.get("holdout")) and not goes_by_salt,
        [signing_key, published_at],
    ]


def _traffic(old: dict[str, Any], so_far: dict[str, list[float]]) -> list[Any]:
    count, overall, recent = old["agreement"]
    full, filling = old["recent_blocks"]
    lately = min(count, _BLOCK)
    return [
        *(old[name] for name in ("decisions", "pending", "expired", "deferred")),
        *(0, 0),
        max(old["decisions"] - old["decisions_at_last_feedback"], 0),
        old["by_arm"],
        {arm: counts[1] for arm, counts in old["feedback_by_arm"].items()},
        [
            [0, _BLOCK, full, [lately, lately * recent]],
            [0, old["decisions"] % _BLOCK, filling, [0, 0.0]],
        ],
        [count, count * overall],
        old["timeline"],
        old["subjects"],
        {},
        so_far,
    ]
