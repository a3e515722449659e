"""Readers' checkpoints. Loading a reader restores its checkpoint and reads the log from there."""

import logging
import time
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
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment

_log = logging.getLogger(__name__)

_SHORTEST_READING_SECONDS, _LONGEST_READING_SECONDS = 0.001, 0.1
_LOGS_AT_ONCE = 16
"""It bounds the memory that their pages take."""

_Key = tuple[int, int, str]


class _Row(NamedTuple):
    experiment_id: int
    generation: int
    name: str
    version: int
    position: int
    state: bytes


_SAVE = Upsert(readers, _Row._fields, is_large=True)
_BY_NAME = Lookup(
    f"SELECT {', '.join(_Row._fields)} FROM readers WHERE {IN_LOG} AND name = {{}}", readers.c.name
)
_POSITIONS = Lookup(
    f"SELECT experiment_id, generation, name, position FROM readers WHERE {IN_LOG} AND name = {{}}",
    readers.c.name,
)


class Wanted(NamedTuple):
    experiment: Experiment
    kind: type[Reader]
    position: int
    earlier: "Loaded | None" = None
    """As this process had it at an earlier position, to go on from."""

    @property
    def key(self) -> _Key:
        return *self.experiment.log, self.kind.name


@dataclass(slots=True)
class Loaded:
    reader: Reader | None
    """None where it is broken or was never filled. Either way, a replay makes it anew."""
    checkpoint: int | None = 0
    """The position of its stored row. None asks for it to be stored."""
    broken: bool = False
    size: int = 0
    """Of its stored row, in bytes."""
    unsaved_seconds: float = 0.0
    """The time that it took to read the entries since then."""
    most_unsaved_seconds: float = _LONGEST_READING_SECONDS

    def read(self, entries: Entries) -> None:
        if self.reader:
            started = time.perf_counter()
            self.reader.read(entries)
            self.unsaved_seconds += time.perf_counter() - started


def checkpoints(changed: Iterable[tuple[Log, Loaded, Reader]]) -> Write:
    rows = []
    for log, loaded, reader in changed:
        state = codec.encode(reader.dump())
        loaded.checkpoint, loaded.size, loaded.unsaved_seconds = reader.position, len(state), 0
        loaded.most_unsaved_seconds = _LONGEST_READING_SECONDS
        rows.append(_Row(*log, reader.name, reader.version, reader.position, state))
    return _SAVE, rows


def load(transaction: Transaction, wanted: Collection[Wanted]) -> list[Loaded]:
    kept = _not_overtaken(transaction, {one.key: one.earlier for one in wanted if one.earlier})
    keys = [one.key for one in wanted if one.key not in kept]
    rows = {tuple(row[:3]): _Row(*row) for row in transaction.look_up(_BY_NAME, keys)}
    pairs = [(one, kept.get(one.key) or _restore(one, rows.get(one.key))) for one in wanted]

    while behind := [
        (one, loaded, reader)
        for one, loaded in pairs
        if (reader := loaded.reader) and reader.position < one.position
    ]:
        latest_first = sorted(behind, key=lambda each: -each[2].position)
        starts = {one.experiment.log: (one.experiment, at.position) for one, _, at in latest_first}
        pages = decisions.entries_after(transaction, [*starts.values()][:_LOGS_AT_ONCE])
        for one, loaded, reader in behind:
            if (page := pages.get(one.experiment.log)) is None:
                continue
            due = [entry for entry in page if entry.settled_order <= one.position]
            _guard(one, loaded, partial(loaded.read, Entries(due)))
            if not page or len(due) < len(page):
                reader.position = one.position
    return [loaded for _, loaded in pairs]


def _not_overtaken(transaction: Transaction, earlier: dict[_Key, Loaded]) -> dict[_Key, Loaded]:
    """Those that are at least as far as their stored rows."""
    for experiment_id, generation, name, position in transaction.look_up(_POSITIONS, earlier):
        loaded = earlier[key := (experiment_id, generation, name)]
        if not loaded.reader or loaded.reader.position < position:
            del earlier[key]
        elif loaded.checkpoint != position:
            loaded.checkpoint, loaded.unsaved_seconds = position, 0
    return earlier


def _restore(wanted: Wanted, row: _Row | None) -> Loaded:
    if row is None and wanted.position >= wanted.kind.checkpoint_every:
        return Loaded(None)
    started, reader = time.perf_counter(), wanted.kind(wanted.experiment)
    loaded = Loaded(reader, row.position, size=len(row.state)) if row else Loaded(reader)
    if row:
        _guard(
            wanted, loaded, lambda: reader.load(row.version, row.position, codec.decode(row.state))
        )
    # It was not in memory, and may not stay: then each use would read the same entries again.
    loaded.most_unsaved_seconds = max(time.perf_counter() - started, _SHORTEST_READING_SECONDS)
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
