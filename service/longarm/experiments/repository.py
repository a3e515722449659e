"""Experiments: their settings, learner state and running totals.

What was learned is stored only every few outcomes. Loading learns the rest again from the log.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Raw, msgpack
from sqlalchemy import ColumnElement, delete, select, update

from longarm.common.instants import SECOND, Instant
from longarm.database import codec
from longarm.database.tables import changes, checkpoints, experiments, histories, states
from longarm.database.transaction import Transaction, Upsert, Write
from longarm.decisions import repository as decisions
from longarm.decisions.learning import Learning, Sources
from longarm.decisions.model import Log
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.traffic import Traffic
from longarm.reports.totals import Results
from longarm.statistics.timeline import ClosedBuckets

_SAVE_STATE = Upsert(states, ["generation", "revision", "next_due", "choices", "traffic"])
_SAVE_CHECKPOINT = Upsert(checkpoints, ["settled", "learning"])
_SAVE_HISTORY = Upsert(histories, ["buckets"])

_decode_traffic = msgpack.Decoder(Traffic).decode
_decode_learning = msgpack.Decoder(tuple[Results, Sources, Raw]).decode
_decode_history = msgpack.Decoder(tuple[ClosedBuckets, ClosedBuckets]).decode


def insert(
    transaction: Transaction, name: str, settings: ExperimentSettings, seed: bytes, now: Instant
) -> int | None:
    """The new experiment's id, or None if the name is taken. Its state is still to be saved."""
    row = _settings_columns(settings)
    row |= {"name": name, "created_at": now, "seed": seed, "created_with": row["settings"]}
    return transaction.insert_if_new(experiments, row)


def created_with(transaction: Transaction, name: str) -> ExperimentSettings | None:
    query = select(experiments.c.created_with).where(experiments.c.name == name)
    text = transaction.connection.scalar(query)
    return None if text is None else _parse_settings(text)


def save_settings(transaction: Transaction, experiment: Experiment) -> None:
    row = experiments.c.id == experiment.log.experiment_id
    columns = _settings_columns(experiment.settings)
    transaction.connection.execute(update(experiments).where(row).values(columns))


def state_writes(changed: Collection[Experiment]) -> list[Write]:
    """This counts the experiments as stored, so drop them if the writes do not commit."""
    state_rows, checkpoint_rows, history_rows = [], [], []
    for experiment in changed:
        experiment.revision += 1
        log, learning = experiment.log, experiment.learning
        counters = experiment.revision, experiment.next_due, learning.policy.choices
        state_rows.append((*log, *counters, codec.encode(experiment.traffic)))
        if experiment.history_changed or learning.history_changed:
            buckets = codec.encode((experiment.history, learning.history))
            history_rows.append((log.experiment_id, buckets))
        if _needs_checkpoint(learning, settled := experiment.traffic.settled):
            checkpoint_rows.append((log.experiment_id, settled, _encode_learning(learning)))
            learning.checkpoint = settled
        experiment.history_changed = learning.history_changed = False
    return [
        (_SAVE_STATE, state_rows),
        (_SAVE_CHECKPOINT, checkpoint_rows),
        (_SAVE_HISTORY, history_rows),
    ]


def _needs_checkpoint(learning: Learning, settled: int) -> bool:
    # Catching up must not close a bucket that is already stored as closed.
    if learning.checkpoint is None or learning.history_changed:
        return True
    return settled - learning.checkpoint >= decisions.CHECKPOINT_EVERY


def _encode_learning(learning: Learning) -> bytes:
    return codec.encode((learning.results, learning.sources, learning.policy.dump()))


def remove(transaction: Transaction, experiment_id: int) -> None:
    run = transaction.connection.execute
    run(delete(experiments).where(experiments.c.id == experiment_id))
    for table in (states, checkpoints, histories, changes):
        run(delete(table).where(table.c.experiment_id == experiment_id))


def by_ids(transaction: Transaction, ids: Collection[int]) -> list[Experiment]:
    return _load(transaction, experiments.c.id.in_(ids))


def by_names(transaction: Transaction, names: Collection[str]) -> list[Experiment]:
    return _load(transaction, experiments.c.name.in_(names))


def names(
    transaction: Transaction, after: str, limit: int, among: Collection[str] | None
) -> Sequence[str]:
    name = experiments.c.name
    query = select(name).where(name > after).order_by(name).limit(limit)
    return transaction.connection.scalars(
        query if among is None else query.where(name.in_(among))
    ).all()


def due(transaction: Transaction, now: Instant) -> dict[int, Instant]:
    """The experiments in which a window may have ended, and since when."""
    query = select(states.c.experiment_id, states.c.next_due).where(states.c.next_due <= now)
    return {row.experiment_id: row.next_due for row in transaction.connection.execute(query)}


def retentions(transaction: Transaction) -> list[tuple[Log, int]]:
    """Each log that has a retention, with its length in microseconds."""
    query = select(experiments.c.id, states.c.generation, experiments.c.retention).where(
        states.c.experiment_id == experiments.c.id, experiments.c.retention.is_not(None)
    )
    rows = transaction.connection.execute(query)
    return [(Log(id_, generation), retention) for id_, generation, retention in rows]


def _load(transaction: Transaction, which: ColumnElement[bool]) -> list[Experiment]:
    # One statement, so that the parts are of one moment even outside a lock.
    query = (
        select(experiments, states, checkpoints.c.settled, checkpoints.c.learning)
        .add_columns(histories.c.buckets)
        .where(which, states.c.experiment_id == experiments.c.id)
        .where(checkpoints.c.experiment_id == experiments.c.id)
        .where(histories.c.experiment_id == experiments.c.id)
        .order_by(experiments.c.name)
    )
    loaded = [_from_row(row) for row in transaction.connection.execute(query)]
    _catch_up(transaction, loaded)
    return loaded


def _catch_up(transaction: Transaction, loaded: Sequence[Experiment]) -> None:
    behind = {one.log: one for one in loaded if one.learning.checkpoint != one.traffic.settled}
    keys = [(*log, experiment.learning.checkpoint) for log, experiment in behind.items()]
    for decision in decisions.since_checkpoints(transaction, keys):
        experiment = behind[decision.log]
        # Outside a lock, the log may have gone on since the experiment was read.
        if (decision.settled_order or 0) <= experiment.traffic.settled:
            experiment.learning.take_settled(decision, experiment.settings)


def _from_row(row: Any) -> Experiment:
    settings = _parse_settings(row.settings)
    results, sources, policy_state = _decode_learning(row.learning)
    traffic_history, results_history = _decode_history(row.buckets)
    policy = Learning.start(settings, row.seed, sources).policy
    policy.restore(codec.decode(policy_state))
    policy.choices = row.choices
    return Experiment(
        Log(row.id, row.generation),
        row.name,
        row.created_at,
        row.seed,
        settings,
        Learning(policy, sources, results, results_history, row.settled, history_changed=False),
        _decode_traffic(row.traffic),
        traffic_history,
        history_changed=False,
        next_due=row.next_due,
        revision=row.revision,
    )


def _settings_columns(settings: ExperimentSettings) -> dict[str, Any]:
    seconds = settings.retention_seconds
    return {
        "settings": settings.model_dump_json(),
        "retention": None if seconds is None else round(seconds * SECOND),
    }


@lru_cache(maxsize=256)
def _parse_settings(text: str) -> ExperimentSettings:
    return ExperimentSettings.model_validate_json(text)
