"""The workspaces of a transaction: one for each experiment whose log it works on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from longarm.common.logs import Log
from longarm.database.transaction import Write, WriteTransaction
from longarm.decisions.model import UNFINISHED, Status
from longarm.decisions.readers.base import Reader
from longarm.decisions.rows import LogCache, Unsaved
from longarm.decisions.storage import writing
from longarm.decisions.storage.readers import KeptReaders
from longarm.decisions.storage.reading import StoredLog, stored_sets
from longarm.decisions.workspace import R, Workspace
from longarm.experiments.candidates import ArmSet
from longarm.experiments.model import Experiment
from longarm.experiments.store import touch
from longarm.runtime import metrics
from longarm.runtime.unit_of_work import ExperimentCache, TransactionStore, UnitOfWork, View

_arm_set = attrgetter("candidates.arm_set")


@dataclass(slots=True)
class _Kept:
    """What is kept of a workspace between transactions."""

    readers: KeptReaders
    stored_set: bytes = b""
    """The digest of the configured arms, once they are known to be stored."""


class StoredWorkspace(Workspace):
    """A workspace over the database, for one experiment in one transaction."""

    def __init__(
        self,
        transaction: WriteTransaction,
        experiment: Experiment,
        memory: ExperimentCache,
        kept: _Kept,
    ) -> None:
        self.transaction, self.log = transaction, StoredLog(transaction, experiment)
        self.readers, self._memory, self._kept = kept.readers, memory, kept
        super().__init__(experiment, LogCache(self.log), kept.readers.entries)

    def find(self, kind: type[R]) -> R | None:
        reader = self.readers.find(self.transaction, kind)
        return reader if isinstance(reader, kind) else None

    def forget_rows(self) -> None:
        """Drop the cached rows. Call this after deleting stored decisions."""
        self.rows = LogCache(self.log)
        self.forget_stored_sets()

    def forget_stored_sets(self) -> None:
        """Stop assuming that the configured arms are stored. Call this after deleting arm sets."""
        self._kept.stored_set = b""

    def take_writes(self) -> list[Write]:
        log, unsaved = self.experiment.log, self.rows.take_unsaved()
        if unsaved.released:
            writing.remove_held(self.transaction, log, unsaved.released)
        writes = writing.writes(log, unsaved, self._new_sets(unsaved) if unsaved.new else ())
        if (checkpoints := self.readers.take_writes()) or KeptReaders not in self._memory.sizes:
            self._memory.sizes[KeptReaders] = self.readers.size
        return writes + checkpoints

    def _new_sets(self, unsaved: Unsaved) -> list[ArmSet]:
        sets = {one.digest: one for one in map(_arm_set, unsaved.new)}
        sets.pop(self._kept.stored_set, None)
        if not sets:
            return []
        if (active := self.experiment.catalog.active.digest) in sets:
            self._kept.stored_set = active
        stored = stored_sets(self.transaction, self.experiment.log, sets.keys())
        return [one for digest, one in sets.items() if digest not in stored]


class Workspaces(TransactionStore):
    def __init__(
        self, view: View, readers_of: Callable[[Experiment], Sequence[type[Reader]]]
    ) -> None:
        self._readers_of = readers_of
        self._all: dict[Log, StoredWorkspace] = {}
        self._unsaved: dict[Log, StoredWorkspace] = {}
        self._behind: list[StoredWorkspace] = []
        self._statuses: list[Status] = []

    def open(self, work: UnitOfWork, experiment: Experiment) -> StoredWorkspace:
        if (space := self._all.get(experiment.log)) is None:
            memory = work.memories[experiment.log.experiment_id]
            if (kept := memory.kept.get(Workspaces)) is None:
                before = memory.outdated.pop(Workspaces, None)
                readers = KeptReaders(
                    experiment, self._readers_of(experiment), before and before.readers
                )
                kept = memory.kept[Workspaces] = _Kept(readers)
            space = StoredWorkspace(work.transaction, experiment, memory, kept)
            self._all[experiment.log] = space
        self._unsaved[experiment.log], space.now = space, work.now
        self._behind.append(space)
        touch(work, experiment)
        return space

    def catch_up(self) -> None:
        while self._behind:
            space = self._behind.pop()
            # Entries with large rows are fed at once, so that they do not pile up in memory.
            space.readers.catch_up(space.transaction, feed_all=space.log.has_read_large)

    def take_writes(self) -> list[Write]:
        unsaved, self._unsaved = self._unsaved, {}
        for space in unsaved.values():
            self._statuses += space.rows.unsaved.statuses
        return [write for space in unsaved.values() for write in space.take_writes()]

    def committed(self) -> None:
        for status in set(self._statuses) - UNFINISHED:
            metrics.OUTCOMES.labels(status).inc(self._statuses.count(status))


def workspace(work: UnitOfWork, experiment: Experiment) -> StoredWorkspace:
    return work[Workspaces].open(work, experiment)
