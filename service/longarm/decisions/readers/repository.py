"""Readers' checkpoints. Loading a reader restores its checkpoint and reads the log from there."""

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from longarm.common.logs import Log
from longarm.common.versions import UnknownVersionError
from longarm.database import codec
from longarm.database.tables import IN_LOG, readers
from longarm.database.transaction import Lookup, Transaction, Upsert, Write
from longarm.decisions import repository as decisions
from longarm.decisions.readers.base import Reader
from longarm.experiments.model import Experiment

_log = logging.getLogger(__name__)


class _Row(NamedTuple):
    experiment_id: int
    generation: int
    name: str
    version: int
    position: int
    state: bytes


_SAVE = Upsert(readers, _Row._fields)
_BY_NAME = Lookup(
    f"SELECT {', '.join(_Row._fields)} FROM readers WHERE {IN_LOG} AND name = {{}}", readers.c.name
)


class Wanted(NamedTuple):
    experiment: Experiment
    kind: type[Reader]
    position: int


@dataclass(slots=True)
class Loaded:
    reader: Reader | None
    """None where it is broken or was never filled. Either way, a replay makes it anew."""
    checkpoint: int | None = 0
    """The position of its stored row. None asks for it to be stored."""
    broken: bool = False
    size: int = 0
    """Of its stored row, in bytes."""


def checkpoints(changed: Iterable[tuple[Log, Loaded, Reader]]) -> Write:
    rows = []
    for log, loaded, reader in changed:
        state = codec.encode(reader.dump())
        loaded.checkpoint, loaded.size = reader.position, len(state)
        rows.append(_Row(*log, reader.name, reader.version, reader.position, state))
    return _SAVE, rows


def load(transaction: Transaction, wanted: Collection[Wanted]) -> list[Loaded]:
    keys = [(*one.experiment.log, one.kind.name) for one in wanted]
    rows = {tuple(row[:3]): _Row(*row) for row in transaction.look_up(_BY_NAME, keys)}
    pairs = [(one, _restore(one, rows.get(key))) for one, key in zip(wanted, keys, strict=True)]
    known = {one.experiment.catalog.active.digest: one.experiment.catalog.active for one in wanted}

    while behind := [
        (one, loaded, reader)
        for one, loaded in pairs
        if (reader := loaded.reader) and reader.position < one.position
    ]:
        starts: dict[Log, int] = {}
        for one, _, reader in behind:
            log = one.experiment.log
            starts[log] = min(reader.position, starts.get(log, reader.position))
        pages = decisions.entries_after(transaction, starts, known)
        for one, loaded, reader in behind:
            page = pages[one.experiment.log]
            due = [entry for entry in page if entry.settled_order <= one.position]
            _guard(one, loaded, partial(reader.read, due))
            if len(due) < decisions.ENTRIES_AT_ONCE:
                reader.position = one.position
    return [loaded for _, loaded in pairs]


def _restore(wanted: Wanted, row: _Row | None) -> Loaded:
    if row is None and wanted.position >= wanted.kind.checkpoint_every:
        return Loaded(None)
    reader = wanted.kind(wanted.experiment)
    loaded = Loaded(reader, row.position, size=len(row.state)) if row else Loaded(reader)
    if row:
        _guard(
            wanted, loaded, lambda: reader.load(row.version, row.position, codec.decode(row.state))
        )
    return loaded


def _guard(wanted: Wanted, loaded: Loaded, step: Callable[[], None]) -> None:
    """A state that cannot be read must stop nothing but what needs it."""
    try:
        step()
    except Exception as error:
        loaded.reader, loaded.broken = None, True
        # Another error's text might quote a user's values.
        cause = error if isinstance(error, UnknownVersionError) else type(error).__name__
        name = wanted.experiment.name
        _log.error("The stored %s of %r cannot be read: %s", wanted.kind.name, name, cause)
