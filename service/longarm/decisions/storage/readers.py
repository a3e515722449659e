"""The readers that the writer keeps of one experiment. One is loaded to be used, or to be stored.

Entries are left to pile up until some reader is due to be stored, since numpy is slow on few rows.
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
"""A report, and a process that starts, must read this many entries again at the most."""
_SHIFT = 97


class KeptReaders:
    def __init__(
        self, experiment: Experiment, kinds: Sequence[type[Reader]], before: "KeptReaders | None"
    ) -> None:
        """`before` is what this process had kept until another one wrote."""
        self._experiment, self._kinds = experiment, kinds
        self._loaded: dict[type[Reader], LoadedReader] = {}
        self._earlier = before._loaded if before and before._is_behind(experiment) else {}
        self._caught_up = experiment.state.position
        self._is_unsaved = False
        self._shared: tuple[range, Entries] | None = None
        """The latest that a reader was given, so that the next one shares their columns."""
        self.entries: list[LogEntry] = []
        """The log's latest. Those before them are stored, and every loaded reader has read them."""

    @property
    def size(self) -> int:
        return sum([loaded.size for loaded in self._loaded.values()])

    def find(self, transaction: Transaction, kind: type[Reader]) -> Reader | None:
        if kind not in self._loaded:
            self._load(transaction, [kind])
        self._feed(loaded := self._loaded[kind])
        return loaded.reader

    def catch_up(self, transaction: Transaction, feed_all: bool) -> None:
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
        """Call it before the log is changed in a way that would teach them otherwise. With
        `will_change`, the readers that it gives may be changed until the next write."""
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
        """Put readers that have read the whole log in the place of the live ones."""
        for reader in readers:
            reader.release()
            reader.position = self._experiment.state.position
            reader.traffic = self._experiment.traffic
            self._loaded[type(reader)] = LoadedReader(reader, checkpoint=None)
        self._experiment.state.rewrites += 1
        self._is_unsaved = True

    def _is_behind(self, now: Experiment) -> bool:
        """Others have done nothing since but add entries."""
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
    # A missing row would mean that it was never filled.
    if loaded.checkpoint is None or not (loaded.size or reader.position < reader.checkpoint_every):
        return True
    if reader.dumped_position == loaded.checkpoint:
        return False
    if loaded.unsaved_seconds > loaded.most_unsaved_seconds:
        return True
    # It doubles with the size, so that an outcome's share of the bytes stays about the same.
    every = reader.checkpoint_every
    while every < _LONGEST_INTERVAL and loaded.size > every * _BYTES_AN_OUTCOME:
        every *= 2
    return _is_due(log, every, loaded.checkpoint, reader.dumped_position)


def _is_due(log: Log, every: int, since: int, position: int) -> bool:
    """At fixed positions, so that any process can tell without loading the reader.

    They differ by experiment, or those that share their traffic would all be due at once.
    """
    shift = _SHIFT * log.experiment_id
    return (since + shift) // every != (position + shift) // every
