"""Feeds an experiment's imports and log to new readers, a short turn at a time."""

import time
from collections.abc import Sequence
from typing import Any

from longarm.database import codec
from longarm.database.transaction import Transaction
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.entries import Entries
from longarm.decisions.storage.reading import StoredLog
from longarm.experiments.model import Experiment
from longarm.experiments.terms import DecisionTerms
from longarm.history.imports import repository as imports
from longarm.history.imports.entries import ImportReader
from longarm.history.imports.model import check_probability
from longarm.runtime.pacing import slices


class Replay:
    """Feeds the imports first, as the oldest history, and then the log in the order of learning.

    Fetching and feeding are separate steps, so that no transaction stays open while a learner
    works.
    """

    def __init__(self, experiment: Experiment, kinds: Sequence[type[Reader]]) -> None:
        """`experiment` has the settings and the sources that the new readers are to use."""
        self.readers = [kind(experiment) for kind in kinds]
        self.imported = 0
        self.settled = 0
        self.fetched: Sequence[Any] = ()
        """Imported rows, or entries of the log, that are still to be fed."""
        self._experiment = experiment
        self._imports_done = 0
        self._place = -1
        self._import: ImportReader | None = None
        """The reader of the import that is being replayed."""

    @property
    def done(self) -> int:
        return self.imported + self.settled

    @property
    def is_past_imports(self) -> bool:
        return self._imports_done == len(self._experiment.sources.imports)

    def fetch(self, transaction: Transaction) -> None:
        """Fetch the next page. `fetched` is left empty only at the end of the log."""
        experiment, log = self._experiment, self._experiment.log
        for import_id in experiment.sources.imports[self._imports_done :]:
            self.fetched = imports.rows_after(transaction, log, import_id, self._place)
            if self.fetched:
                if self._import is None:
                    arms = imports.arms_of(transaction, log, import_id)
                    self._import = ImportReader(arms, DecisionTerms.of(experiment.settings).metrics)
                return
            self._imports_done, self._place, self._import = self._imports_done + 1, -1, None
        position = min(reader.position for reader in self.readers)
        self.fetched = StoredLog(transaction, experiment).entries_after(position)

    def feed(self) -> None:
        """Feed the readers as much of the fetched page as a turn has time for."""
        for part in slices(self.fetched):
            if self.is_past_imports:
                entries = Entries(part)
                new = entries.after_position(max(reader.position for reader in self.readers))
                self.settled += int(new.settles.sum())
                for reader in self.readers:
                    reader.read(entries)
            else:
                assert self._import is not None
                for row in part:
                    check_probability(row, self._experiment.settings)
                entries = self._import.entries(part)
                for reader in self.readers if len(entries) else ():
                    reader.take_imported(entries)
                self.imported, self._place = self.imported + len(part), part[-1].row
            self.fetched = self.fetched[len(part) :]
            # Release the interpreter lock, or requests would wait for it many times over.
            time.sleep(0)

    def dump(self) -> bytes:
        states = {one.name: (one.version, one.dumped_position, one.dump()) for one in self.readers}
        return codec.encode((self.imported, self.settled, self._imports_done, self._place, states))

    def resume(self, dumped: bytes) -> None:
        """Continue from saved progress, unless it was saved by other readers or other versions."""
        *counts, states = codec.decode(dumped)
        versions = {name: version for name, (version, *_) in states.items()}
        if versions == {reader.name: reader.version for reader in self.readers}:
            self.imported, self.settled, self._imports_done, self._place = counts
            for reader in self.readers:
                reader.load(*states[reader.name])
