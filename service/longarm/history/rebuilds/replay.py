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
from longarm.history.imports.model import ImportedRow, check_probability
from longarm.history.imports.ordering import LearningOrder
from longarm.runtime.pacing import slices

_END_OF_IMPORT = (None,)
"""Stands for a page after an import's last, if some of the import's rows are still held back."""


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
        self._order: LearningOrder | None = None
        self._last_draw = -1
        """The value with which `_order` starts. It is other than -1 only in a resumed replay."""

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
            if not self.fetched and self._order and self._order.first_held:
                self.fetched = _END_OF_IMPORT
            if self.fetched:
                if self._import is None:
                    arms = imports.arms_of(transaction, log, import_id)
                    self._import = ImportReader(arms, DecisionTerms.of(experiment.settings).metrics)
                    if experiment.settings.learner.follows_time:
                        self._order = LearningOrder(self._import, self._last_draw)
                return
            self._imports_done, self._place, self._last_draw = self._imports_done + 1, -1, -1
            self._import = self._order = None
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
            elif self._order and self.fetched is _END_OF_IMPORT:
                self._feed_imported(self._order.release())
            else:
                self._feed_imported(self._order.add(part) if self._order else part)
                self._place = part[-1].row
            self.fetched = self.fetched[len(part) :]
            # Release the interpreter lock, or requests would wait for it many times over.
            time.sleep(0)

    def _feed_imported(self, rows: Sequence[ImportedRow]) -> None:
        assert self._import is not None
        for row in rows:
            check_probability(row, self._experiment.settings)
        entries = self._import.entries(rows)
        for reader in self.readers if len(entries) else ():
            reader.take_imported(entries)
        self.imported += len(rows)

    def dump(self) -> bytes:
        """Rows that are held back are not saved. A resumed replay fetches them again."""
        place, last_draw = self._place, self._order.last_draw if self._order else self._last_draw
        if self._order and (held := self._order.first_held):
            place = held.row - 1
        states = {one.name: (one.version, one.dumped_position, one.dump()) for one in self.readers}
        counts = self.imported, self.settled, self._imports_done, place, last_draw
        return codec.encode((*counts, states))

    def resume(self, dumped: bytes) -> None:
        """Continue from saved progress, unless it was saved by other readers or other versions."""
        *counts, states = codec.decode(dumped)
        versions = {name: version for name, (version, *_) in states.items()}
        if versions == {reader.name: reader.version for reader in self.readers}:
            self.imported, self.settled, self._imports_done, self._place, self._last_draw = counts
            for reader in self.readers:
                reader.load(*states[reader.name])
