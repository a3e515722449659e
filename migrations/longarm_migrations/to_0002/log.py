"""Splits each old decision into its changing row, its choice and its arm set."""

import logging
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

import sqlalchemy as sa
from msgspec import Raw, json, msgpack

_MOST_ROWS = 2_000
_CHUNK_BYTES = 4 << 20
_OBJECTIVE = ""

_log = logging.getLogger("longarm")

_decode_choice = msgpack.Decoder(tuple[Raw, Raw, int, int]).decode

_KEY = "experiment_id, generation, made_at"
_AFTER = f"FROM old_decisions WHERE ({_KEY}) > (:id, :generation, :made_at) ORDER BY {_KEY}"
_SIZES = sa.text(f"SELECT length(choice) + coalesce(length(context), 0) {_AFTER} LIMIT :limit")
_ROWS = sa.text(f"SELECT * {_AFTER} LIMIT :limit")


def convert(connection: sa.Connection) -> None:
    total, done = connection.scalar(sa.text("SELECT count(*) FROM old_decisions")), 0
    settings = connection.execute(sa.text("SELECT id, settings FROM experiments"))
    controls = {id_: (json.decode(text).get("holdout") or {}).get("arm") for id_, text in settings}
    for rows in _chunks(connection):
        decisions, choices, arm_sets, feedback_ids = [], [], {}, []
        for old in rows:
            arms, probabilities, index, pending = _decode_choice(old.choice)
            digest = blake2b(arms, digest_size=16).digest()
            log = old.experiment_id, old.generation
            arm_sets[(*log, digest)] = arms
            head = _choice_head(old, _is_compared(controls.get(old.experiment_id), arms))
            choice = msgpack.encode([*head, digest, None, probabilities, index, pending])
            choices.append((*log, old.made_at, digest, choice))
            decisions.append((*log, old.made_at, *_changing_columns(old)))
            feedback_ids += [(*log, digest, old.made_at) for digest in _feedback_digests(old)]
        _insert(connection, "decisions", decisions)
        _insert(connection, "choices", choices)
        _insert(connection, "arm_sets", [(*key, bytes(arms)) for key, arms in arm_sets.items()])
        if feedback_ids:
            _insert(connection, "feedback_ids", feedback_ids)
        if (done + len(rows)) * 20 // total > done * 20 // total:
            _log.info("Upgrading the database: %d of %d decisions", done + len(rows), total)
        done += len(rows)


def _chunks(connection: sa.Connection) -> Iterator[Sequence[sa.Row[Any]]]:
    """Yield chunks that are bounded in bytes too, since one decision may hold a megabyte of
    features.
    """
    after = {"id": 0, "generation": 0, "made_at": 0}
    while sizes := connection.scalars(_SIZES, after | {"limit": _MOST_ROWS}).all():
        limit = max(1, min(len(sizes), _CHUNK_BYTES // max(sizes)))
        rows = connection.execute(_ROWS, after | {"limit": limit}).all()
        yield rows
        after = dict(zip(after, rows[-1][:3], strict=True))


def _is_compared(control: str | None, encoded_arms: Raw) -> bool:
    arms = msgpack.decode(encoded_arms) if control else []
    return len(arms) > 1 and control in (arm if isinstance(arm, str) else arm[0] for arm in arms)


def _choice_head(old: sa.Row[Any], compared: bool) -> list[Any]:
    flags = map(bool, (old.sums, old.holdout, old.counts_for_lift, old.public, compared))
    policy_version, context = None, old.context and Raw(old.context)
    origin = old.request_id, old.payload, context
    return [old.token, old.default_outcome, *flags, policy_version, *origin]


def _changing_columns(old: sa.Row[Any]) -> tuple[Any, ...]:
    feedback = None
    if old.reported is not None:
        named = msgpack.decode(old.reports) if old.reports else {}
        by_id = {id_: {_OBJECTIVE: value} for id_, value in named.items()}
        feedback = msgpack.encode([{_OBJECTIVE: old.reported}, old.scale, by_id])
    times, position = (old.made_at, old.expires_at), 0
    return *times, old.status, old.subject, feedback, old.settled_at, old.settled_order, position


def _feedback_digests(old: sa.Row[Any]) -> list[bytes]:
    ids = msgpack.decode(old.reports) if old.reports and old.subject else {}
    return [blake2b(f"{old.subject}\0{id_}".encode(), digest_size=16).digest() for id_ in ids]


def _insert(connection: sa.Connection, table: str, rows: list[tuple[Any, ...]]) -> None:
    marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(rows[0]))
    connection.exec_driver_sql(f"INSERT INTO {table} VALUES ({marks}) ON CONFLICT DO NOTHING", rows)
