"""Feeding an experiment's imports and log to any readers, a chunk at a time."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from longarm.database import codec
from longarm.database.transaction import Transaction
from longarm.decisions import repository as decisions
from longarm.decisions.model import Decision
from longarm.decisions.readers.base import Reader
from longarm.experiments.model import Experiment
from longarm.history.imports import repository as imports
from longarm.history.imports.model import as_choices

T = TypeVar("T")

_BETWEEN_PAUSES = 25


class Replay:
    """Imports first, as the oldest history; then the log, in the order in which it was learned."""

    def __init__(self, experiment: Experiment, kinds: Sequence[type[Reader]]) -> None:
        """`experiment` has the settings and the sources that the readers are to go by."""
        self.readers = [kind(experiment) for kind in kinds]
        self.imported = 0
        self.settled = 0
        self._experiment = experiment
        self._imports_done = 0
        self._place = -1

    @property
    def done(self) -> int:
        return self.imported + self.settled

    def step(self, transaction: Transaction) -> bool:
        """Read one more chunk. False once that has reached the end of the log."""
        experiment = self._experiment
        if left := experiment.sources.imports[self._imports_done :]:
            self._step_in_import(transaction, left[0])
            return True
        start, catalog = {experiment.log: self.readers[0].position}, experiment.catalog.active
        [chunk] = decisions.entries_after(transaction, start, {catalog.digest: catalog}).values()
        for part in _with_pauses(chunk):
            for reader in self.readers:
                reader.read(part)
        self.settled += sum(isinstance(entry, Decision) for entry in chunk)
        return len(chunk) == decisions.ENTRIES_AT_ONCE

    def dump(self) -> bytes:
        states = {one.name: (one.version, one.position, one.dump()) for one in self.readers}
        return codec.encode((self.imported, self.settled, self._imports_done, self._place, states))

    def resume(self, dumped: bytes) -> None:
        """Go on from there. One that other readers, or other versions of them, made is not used."""
        *counts, states = codec.decode(dumped)
        versions = {name: version for name, (version, *_) in states.items()}
        if versions == {reader.name: reader.version for reader in self.readers}:
            self.imported, self.settled, self._imports_done, self._place = counts
            for reader in self.readers:
                reader.load(*states[reader.name])

    def _step_in_import(self, transaction: Transaction, import_id: int) -> None:
        log, settings = self._experiment.log, self._experiment.settings
        size = decisions.ENTRIES_AT_ONCE
        rows = imports.rows_after(transaction, log, import_id, self._place, size)
        arms = imports.arms_of(transaction, log, import_id)
        for part in _with_pauses(list(as_choices(rows, arms, settings))):
            for reader in self.readers:
                reader.take_imported(part)
        self.imported += len(rows)
        if rows:
            self._place = rows[-1].row
        else:
            self._imports_done, self._place = self._imports_done + 1, -1


def _with_pauses(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Let go of the interpreter often, or every request would wait for it many times over."""
    for start in range(0, len(items), _BETWEEN_PAUSES):
        yield items[start : start + _BETWEEN_PAUSES]
        time.sleep(0)
