"""Readers' checkpoints. Loading a reader restores its checkpoint, and reads the log from there."""

import logging
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from longarm.common.logs import Log
from longarm.common.versions import UnknownVersionError
from longarm.database import codec
from longarm.database.tables import readers
from longarm.database.transaction import Lookup, Transaction, Upsert, Write
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.entries import Entries
from longarm.decisions.storage.reading import StoredLog
from longarm.experiments.model import Experiment

_log = logging.getLogger(__name__)

_SHORTEST_READING_SECONDS, _LONGEST_READING_SECONDS = 0.001, 0.1


class _StoredCheckpoint(NamedTuple):
    name: str
    version: int
    position: int
    state: bytes


_SAVE = Upsert(readers, _StoredCheckpoint._fields, is_large=True)
_BY_NAME = Lookup(
    f"SELECT {', '.join(_StoredCheckpoint._fields)} FROM readers WHERE {{log}} AND name {{key}}",
    readers.c.name,
)
_POSITIONS = Lookup("SELECT name, position FROM readers WHERE {log} AND name {key}", readers.c.name)


@dataclass(slots=True)
class LoadedReader:
    """A reader in memory, with what is needed to decide when to store it again."""

    reader: Reader | None
    """None if its state is broken or was never built. Either way, a rebuild restores it."""
    checkpoint: int | None = 0
    """The log position of its stored row. None forces it to be stored at the next write."""
    broken: bool = False
    size: int = 0
    """The size of its stored row, in bytes."""
    unsaved_seconds: float = 0.0
    """The time spent on reading entries since the checkpoint, which a load would spend again."""
    most_unsaved_seconds: float = _LONGEST_READING_SECONDS

    def read(self, entries: Entries) -> None:
        if self.reader:
            started = time.perf_counter()
            self.reader.read(entries)
            self.unsaved_seconds += time.perf_counter() - started


def checkpoint(log: Log, loaded: LoadedReader, reader: Reader) -> Write:
    state = codec.encode(reader.dump())
    loaded.checkpoint, loaded.size = reader.dumped_position, len(state)
    loaded.unsaved_seconds = 0
    loaded.most_unsaved_seconds = _LONGEST_READING_SECONDS
    return (
        _SAVE,
        log,
        [_StoredCheckpoint(reader.name, reader.version, reader.dumped_position, state)],
    )


def load_readers(
    transaction: Transaction, experiment: Experiment, kinds: Collection[type[Reader]]
) -> dict[type[Reader], LoadedReader]:
    """Load readers, and bring them up to the log position that `experiment` has."""
    found = load_until(transaction, experiment, experiment.state.position, dict.fromkeys(kinds))
    for loaded in found.values():
        if loaded.reader:
            _guard(experiment, loaded.reader, loaded, loaded.reader.release)
    return found


def load_until(
    transaction: Transaction,
    experiment: Experiment,
    position: int,
    wanted: Mapping[type[Reader], LoadedReader | None],
) -> dict[type[Reader], LoadedReader]:
    """Load readers, and bring them up to `position`.

    A value of `wanted` may be this process's copy from an earlier position, which is continued
    unless the stored checkpoint is further on.
    """
    earlier = {kind.name: loaded for kind, loaded in wanted.items() if loaded}
    kept = _not_overtaken(transaction, experiment.log, earlier)
    names = [kind.name for kind in wanted if kind.name not in kept]
    rows = {
        row[0]: _StoredCheckpoint(*row)
        for row in transaction.look_up(_BY_NAME, experiment.log, names)
    }
    found = {
        kind: kept.get(kind.name) or _restore(experiment, kind, position, rows.get(kind.name))
        for kind in wanted
    }

    log = StoredLog(transaction, experiment)
    while behind := [
        (loaded, reader)
        for loaded in found.values()
        if (reader := loaded.reader) and reader.position < position
    ]:
        start = min(reader.position for _, reader in behind)
        page = log.entries_after(start, expected=position - start)
        due = Entries([entry for entry in page if entry.settled_order <= position])
        for loaded, reader in behind:
            _guard(experiment, reader, loaded, partial(loaded.read, due))
            if not page or len(due) < len(page):
                reader.position = position
    return found


def _not_overtaken(
    transaction: Transaction, log: Log, earlier: dict[str, LoadedReader]
) -> dict[str, LoadedReader]:
    """Keep the copies in memory that have read at least as far as their stored checkpoints."""
    for name, position in transaction.look_up(_POSITIONS, log, earlier):
        loaded = earlier[name]
        if not loaded.reader or loaded.reader.position < position:
            del earlier[name]
        elif loaded.checkpoint != position:
            loaded.checkpoint, loaded.unsaved_seconds = position, 0
    return earlier


def _restore(
    experiment: Experiment, kind: type[Reader], position: int, row: _StoredCheckpoint | None
) -> LoadedReader:
    if row is None and position >= kind.checkpoint_every:
        return LoadedReader(None)
    started, reader = time.perf_counter(), kind(experiment)
    loaded = (
        LoadedReader(reader, row.position, size=len(row.state)) if row else LoadedReader(reader)
    )
    if row:
        version, at, state = row[1:]
        _guard(experiment, reader, loaded, lambda: reader.load(version, at, codec.decode(state)))
    # A reader that had to be restored may be evicted again, and each later load would then repeat
    # the same reading. So store it as soon as that reading costs as much as a restore.
    loaded.most_unsaved_seconds = max(time.perf_counter() - started, _SHORTEST_READING_SECONDS)
    return loaded


def _guard(
    experiment: Experiment, reader: Reader, loaded: LoadedReader, step: Callable[[], None]
) -> None:
    """Run `step`, and mark the reader as broken if it fails, so that only its users are
    affected.
    """
    try:
        step()
    except Exception as error:
        loaded.reader, loaded.broken = None, True
        # Another error's text might quote a user's values.
        cause = error if isinstance(error, UnknownVersionError) else type(error).__name__
        _log.error("The stored %s of %r cannot be read: %s", reader.name, experiment.name, cause)
