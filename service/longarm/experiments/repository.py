"""Stores experiments: their settings, and the counts that every write changes."""

from collections.abc import Collection
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from msgspec import msgpack
from sqlalchemy import delete, func, insert, select, update

from longarm.common.instants import SECOND, Instant
from longarm.common.logs import Log
from longarm.database import codec
from longarm.database.tables import (
    changes,
    decisions,
    discarded_logs,
    experiments,
    in_log,
    jobs,
    states,
    traffic_buckets,
)
from longarm.database.transaction import Transaction, Upsert, Write, WriteTransaction
from longarm.experiments.candidates import Catalog
from longarm.experiments.model import Experiment, LearningSources
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.state import State
from longarm.experiments.traffic import Traffic
from longarm.statistics.timeline import ClosedBuckets

_SAVE_STATE = Upsert(states, ["revision", "next_due", "traffic"])
_SAVE_BUCKETS = Upsert(traffic_buckets, ["experiment_id", "buckets"], is_large=True)

_decode_state = msgpack.Decoder(tuple[State, Traffic]).decode
_decode_sources = msgpack.Decoder(LearningSources).decode
_decode_buckets = msgpack.Decoder(ClosedBuckets).decode

_LOAD = (
    select(*experiments.c["id", "name", "created_at", "seed", "settings", "sources"])
    .add_columns(states.c.generation, states.c.next_due, states.c.traffic)
    .add_columns(traffic_buckets.c.buckets)
    .where(states.c.experiment_id == experiments.c.id)
    .where(traffic_buckets.c.experiment_id == states.c.experiment_id)
    .order_by(experiments.c.name)
)


def add(
    transaction: WriteTransaction,
    name: str,
    settings: ExperimentSettings,
    seed: bytes,
    state: State,
    now: Instant,
) -> int | None:
    """The new experiment's id, or None if the name is taken."""
    row = _settings_columns(settings, LearningSources())
    row |= {"name": name, "created_at": now, "seed": seed, "created_with": row["settings"]}
    # Continue the record of changes of any earlier experiment with this name.
    earlier = select(func.max(changes.c.id)).where(changes.c.experiment == name)
    last_id = transaction.connection.scalar(earlier)
    if (id_ := transaction.insert_if_new(experiments, row | {"last_id": last_id or 0})) is not None:
        transaction.write(
            (_SAVE_STATE, Log(id_, 1), [(0, None, codec.encode((state, Traffic())))]),
            (_SAVE_BUCKETS, None, [(id_, codec.encode({}))]),
        )
    return id_


def count_settled(transaction: Transaction, log: Log) -> int:
    """How many settled decisions are still in the log."""
    rows = in_log(decisions, log), decisions.c.settled_order.is_not(None)
    return transaction.connection.scalar(select(func.count()).where(*rows)) or 0


def created_with(transaction: Transaction, name: str) -> ExperimentSettings | None:
    query = select(experiments.c.created_with).where(experiments.c.name == name)
    text = transaction.connection.scalar(query)
    return None if text is None else _parse_settings(text)[0]


def save_settings(transaction: WriteTransaction, experiment: Experiment) -> None:
    row = experiments.c.id == experiment.log.experiment_id
    columns = _settings_columns(experiment.settings, experiment.sources)
    transaction.connection.execute(update(experiments).where(row).values(columns))


def state_writes(changed: Collection[tuple[Experiment, int]]) -> list[Write]:
    """The writes that store these experiments' counts. Each comes with its new revision."""
    writes: list[Write] = [
        (_SAVE_STATE, one.log, [(revision, one.next_due, codec.encode((one.state, one.traffic)))])
        for one, revision in changed
    ]
    bucket_rows = [
        (one.log.experiment_id, codec.encode(one.buckets))
        for one, _ in changed
        if one.buckets_changed
    ]
    return [*writes, (_SAVE_BUCKETS, None, bucket_rows)] if bucket_rows else writes


def next_id(transaction: WriteTransaction, experiment: str | int, count: int = 1) -> int:
    """Reserve `count` ids for changes, jobs or imports, and return the last. No id is reused."""
    last = experiments.c.last_id
    key = experiments.c.name if isinstance(experiment, str) else experiments.c.id
    statement = update(experiments).where(key == experiment).values(last_id=last + count)
    id_: int = transaction.connection.execute(statement.returning(last)).scalar_one()
    return id_


def discard(transaction: WriteTransaction, log: Log) -> None:
    """Delete a log's jobs, and mark its other rows to be deleted in the background."""
    transaction.connection.execute(insert(discarded_logs).values(log._asdict()))
    transaction.connection.execute(delete(jobs).where(in_log(jobs, log)))


def remove(transaction: WriteTransaction, experiment_id: int) -> None:
    run = transaction.connection.execute
    run(delete(experiments).where(experiments.c.id == experiment_id))
    for table in (states, traffic_buckets):
        run(delete(table).where(table.c.experiment_id == experiment_id))


def by_ids(transaction: Transaction, ids: Collection[int]) -> list[Experiment]:
    keys = experiments.c.id, states.c.experiment_id, traffic_buckets.c.experiment_id
    rows = transaction.connection.execute(_LOAD.where(*(key.in_(ids) for key in keys)))
    return list(map(_experiment, rows))


def by_names(transaction: Transaction, names: Collection[str]) -> list[Experiment]:
    """The ids are looked up first, since a cluster routes the other tables' rows by id."""
    query = select(experiments.c.id).where(experiments.c.name.in_(names))
    ids = transaction.connection.scalars(query).all()
    return by_ids(transaction, ids) if ids else []


def sizes(
    transaction: Transaction, after: str, limit: int | None, among: Collection[str] | None
) -> dict[str, int]:
    """The length of each experiment's settings as JSON, in the order of their names."""
    name = experiments.c.name
    query = select(name, experiments.c.size).where(name > after).order_by(name).limit(limit)
    rows = transaction.connection.execute(query if among is None else query.where(name.in_(among)))
    return {row.name: row.size for row in rows}


def due(transaction: Transaction, now: Instant) -> dict[int, Instant]:
    """The experiments in which a window may have ended, and since when."""
    query = select(states.c.experiment_id, states.c.next_due).where(states.c.next_due <= now)
    return {row.experiment_id: row.next_due for row in transaction.connection.execute(query)}


def _experiment(row: Any) -> Experiment:
    return Experiment(
        Log(row.id, row.generation),
        row.name,
        row.created_at,
        row.seed,
        *_parse_settings(row.settings),
        _decode_sources(row.sources),
        *_decode_state(row.traffic),
        _decode_buckets(row.buckets),
        next_due=row.next_due,
    )


def _settings_columns(settings: ExperimentSettings, sources: LearningSources) -> dict[str, Any]:
    # Decisions must outlast `sticky_seconds`, since they are what keeps a subject on their arm.
    seconds = settings.retention_seconds
    seconds = seconds and max(seconds, settings.sticky_seconds or 0)
    text = settings.model_dump_json()
    return {
        "settings": text,
        "size": len(text),
        "retention": None if seconds is None else round(seconds * SECOND),
        "sources": codec.encode(sources),
    }


@cached(LRUCache(20_000_000, getsizeof=lambda found: 10_000 + 3 * found[1].size), lock=Lock())
def _parse_settings(text: str) -> tuple[ExperimentSettings, Catalog]:
    settings = ExperimentSettings.model_validate_json(text)
    return settings, Catalog(settings)
