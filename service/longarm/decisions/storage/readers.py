"""The readers that the writer keeps in memory for one experiment.

A reader is loaded only when it is used, or is due to be stored. Entries pile up until then, since
numpy is slow on few rows.
"""

from collections.abc import Iterable, Sequence

from longarm.common.logs import Log
from longarm.database.transaction import Transaction, Write
from longarm.decisions.model import LogEntry
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.entries import Entries
from longarm.decisions.storage.checkpoints import LoadedReader, checkpoint, load_until
from longarm.experiments.model import Experiment

_BYTES_AN_OUTCOME = 1_024
_LONGEST_INTERVAL = 1_024
"""The most entries between two checkpoints, which a report or a new process must read again."""
_OFFSET_PER_EXPERIMENT = 97


class KeptReaders:
    def __init__(
        self, experiment: Experiment, kinds: Sequence[type[Reader]], before: "KeptReaders | None"
    ) -> None:
        """`before` is what this process had in memory before another process wrote to the log."""
        self._experiment, self._kinds = experiment, kinds
        self._loaded: dict[type[Reader], LoadedReader] = {}
        self._earlier = before._loaded if before and before._is_behind(experiment) else {}
        self._caught_up = experiment.state.position
        self._is_unsaved = False
        self._shared: tuple[range, Entries] | None = None
        """The entries that a reader was given last, kept so that the next reader shares their
        columns.
        """
        self.entries: list[LogEntry] = []
        """The log's latest entries. All earlier ones are stored, and every loaded reader has read
        them.
        """

    @property
    def size(self) -> int:
        return sum([loaded.size for loaded in self._loaded.values()])

    def find(self, transaction: Transaction, kind: type[Reader]) -> Reader | None:
        if kind not in self._loaded:
            self._load(transaction, [kind])
        self._feed(loaded := self._loaded[kind])
        return loaded.reader

    def catch_up(self, transaction: Transaction, feed_all: bool) -> None:
        """Feed new entries to the slow readers, and to all loaded readers if any is due to be
        stored.
        """
        before, position, log = (
            self._caught_up,
            self._experiment.state.position,
            self._experiment.log,
        )
        if before == position:
            return
        self._caught_up, self._is_unsaved = position, True
        due = [
            kind for kind in self._kinds if _is_due(log, kind.checkpoint_every, before, position)
        ]
        slow = [kind for kind in self._kinds if kind.may_be_slow]
        self._load(transaction, [*due, *slow])
        feed_all = feed_all or not set(due).issubset(slow)
        for kind in self._loaded if feed_all else slow:
            self._feed(self._loaded[kind])

    def take_writes(self) -> list[Write]:
        if not self._is_unsaved:
            return []
        self._is_unsaved = False
        log, writes, oldest = self._experiment.log, [], self._experiment.state.position
        position = oldest
        for loaded in self._loaded.values():
            if reader := loaded.reader:
                oldest = min(oldest, reader.position)
                if reader.position != loaded.checkpoint and _should_store(log, loaded, reader):
                    writes.append(checkpoint(log, loaded, reader))
        del self.entries[: len(self.entries) - (position - oldest)]
        self._shared = None
        return writes

    def store_all(self, transaction: Transaction, will_change: bool = False) -> list[Reader]:
        """Bring every reader up to date, and have it stored at the next write.

        Call this before changing the log in a way that would alter a replay. With `will_change`,
        the caller may modify the returned readers until the next write.
        """
        self._load(transaction, self._kinds)
        for loaded in self._loaded.values():
            self._feed(loaded)
            if loaded.reader:
                loaded.reader.release()
            if will_change or (loaded.reader and loaded.reader.position != loaded.checkpoint):
                loaded.checkpoint = None
        self._experiment.state.rewrites += 1
        self._is_unsaved = True
        return [loaded.reader for loaded in self._loaded.values() if loaded.reader]

    def replace(self, readers: Iterable[Reader]) -> None:
        """Replace the live readers by rebuilt ones, which have read the whole log."""
        for reader in readers:
            reader.release()
            reader.position = self._experiment.state.position
            reader.traffic = self._experiment.traffic
            self._loaded[type(reader)] = LoadedReader(reader, checkpoint=None)
        self._experiment.state.rewrites += 1
        self._is_unsaved = True

    def _is_behind(self, now: Experiment) -> bool:
        """Whether other processes have only appended entries since, so that these readers can catch
        up.
        """
        then = self._experiment
        return (then.log, then.state.rewrites) == (now.log, now.state.rewrites)

    def _load(self, transaction: Transaction, kinds: Iterable[type[Reader]]) -> None:
        wanted = {kind: self._earlier.pop(kind, None) for kind in kinds if kind not in self._loaded}
        if wanted:
            for earlier in wanted.values():
                if earlier and earlier.reader:
                    earlier.reader.traffic = self._experiment.traffic
            stored = self._experiment.state.position - len(self.entries)
            self._loaded |= load_until(transaction, self._experiment, stored, wanted)
            self._is_unsaved = True

    def _feed(self, loaded: LoadedReader) -> None:
        position = self._experiment.state.position
        if loaded.reader and (unread := range(loaded.reader.position, position)):
            if not self._shared or self._shared[0] != unread:
                self._shared = unread, Entries(self.entries[-len(unread) :])
            loaded.read(self._shared[1])
            self._is_unsaved = True


def _should_store(log: Log, loaded: LoadedReader, reader: Reader) -> bool:
    # A reader this far on must have a row, since a missing row means that it was never built.
    if loaded.checkpoint is None or not (loaded.size or reader.position < reader.checkpoint_every):
        return True
    if reader.dumped_position == loaded.checkpoint:
        return False
    if loaded.unsaved_seconds > loaded.most_unsaved_seconds:
        return True
    # The interval doubles with the size, so the bytes written per outcome stay about the same.
    every = reader.checkpoint_every
    while every < _LONGEST_INTERVAL and loaded.size > every * _BYTES_AN_OUTCOME:
        every *= 2
    return _is_due(log, every, loaded.checkpoint, reader.dumped_position)


def _is_due(log: Log, every: int, since: int, position: int) -> bool:
    """Whether a checkpoint falls between two positions of the log.

    Checkpoints are at fixed positions, so any process can tell without loading the reader. The
    positions differ by experiment, or experiments with the same traffic would all be due at once.
    """
    shift = _OFFSET_PER_EXPERIMENT * log.experiment_id
    return (since + shift) // every != (position + shift) // every
