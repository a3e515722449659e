"""The readers that a transaction has loaded. One is loaded only to be used, or to be stored."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from longarm.common.errors import UnreadableStateError
from longarm.common.logs import Log
from longarm.database.transaction import Write
from longarm.decisions.readers import repository
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.entries import Entries
from longarm.decisions.readers.repository import Loaded, Wanted
from longarm.decisions.store import Decisions
from longarm.experiments.model import Experiment
from longarm.experiments.store import Experiments, touch
from longarm.runtime.unit_of_work import Store, UnitOfWork, View

R = TypeVar("R", bound=Reader)

_BYTES_AN_OUTCOME = 1_024
# A report, and a process that starts, must read this many outcomes again at the most.
_LONGEST_INTERVAL = 1_024
_SHIFT = 97


class Readers(Store):
    def __init__(self, view: View, kinds: Sequence[type[Reader]]) -> None:
        self.kinds = kinds
        self._transaction, self._memories = view.transaction, view.memories
        self._experiments, self._decisions = view[Experiments], view[Decisions]
        self._wanted: dict[tuple[int, type[Reader]], Wanted] = {}
        self._caught_up: dict[Log, int] = {}
        self._unread: tuple[object, Entries] = None, Entries([])
        """The latest that a reader was given, so that the next one shares their columns."""
        self.unsaved: dict[Log, Experiment] = {}

    def loaded(self, experiment: Experiment) -> dict[type[Reader], Loaded]:
        kept = self._memories[experiment.log.experiment_id].kept
        found: dict[type[Reader], Loaded] = kept.setdefault(Readers, {})
        return found

    def want(self, experiment: Experiment, kind: type[Reader]) -> None:
        key = experiment.log.experiment_id, kind
        if kind not in self.loaded(experiment) and key not in self._wanted:
            position, earlier = self._position_before(experiment), self._earlier(experiment, kind)
            self._wanted[key] = Wanted(experiment, kind, position, earlier)

    def fetch(self) -> None:
        if wanted := list(self._wanted.values()):
            self._wanted = {}
            for one, loaded in zip(wanted, repository.load(self._transaction, wanted), strict=True):
                self.loaded(one.experiment)[one.kind] = loaded
                self._memories[one.experiment.log.experiment_id].sizes[one.kind] = loaded.size

    def find(self, experiment: Experiment, kind: type[R]) -> R | None:
        """It has read all that has settled, in this transaction too."""
        reader = self.up_to_date(experiment, kind).reader
        return reader if isinstance(reader, kind) else None

    def get(self, experiment: Experiment, kind: type[R]) -> R:
        if (reader := self.find(experiment, kind)) is None:
            raise UnreadableStateError(
                f"what {experiment.name!r} has learned cannot be read, perhaps because a later "
                "version stored it; run that version, or rebuild the experiment from its log"
            )
        return reader

    def up_to_date(self, experiment: Experiment, kind: type[Reader]) -> Loaded:
        if (loaded := self.loaded(experiment).get(kind)) is None:
            self.want(experiment, kind)
            self.fetch()
            loaded = self.loaded(experiment)[kind]
        if loaded.reader and (unread := experiment.traffic.position - loaded.reader.position):
            entries = self._decisions.entries[experiment.log]
            if self._unread[0] != (key := (experiment.log, len(entries), unread)):
                self._unread = key, Entries(entries[-unread:])
            loaded.read(self._unread[1])
        return loaded

    def catch_up(self) -> None:
        behind = [
            experiment
            for log, entries in self._decisions.entries.items()
            if self._caught_up.get(log) != len(entries)
            and (experiment := self._experiments.of_log(log))
        ]
        for experiment in behind:
            before, position = self._position_before(experiment), experiment.traffic.position
            self._caught_up[experiment.log] = position - before
            self.unsaved[experiment.log] = experiment
            for kind in self.kinds:
                if kind.may_be_slow or _is_due(
                    experiment.log, kind.checkpoint_every, before, position
                ):
                    self.want(experiment, kind)
        self.fetch()
        for experiment in behind:
            for kind in self.loaded(experiment):
                self.up_to_date(experiment, kind)

    def take_writes(self) -> list[Write]:
        unsaved, self.unsaved = self.unsaved, {}
        due = [
            (log, loaded, loaded.reader)
            for log, experiment in unsaved.items()
            if self._experiments.of_log(log)
            for kind in self.loaded(experiment)
            if (loaded := self.up_to_date(experiment, kind)).reader and _should_store(log, loaded)
        ]
        writes = [repository.checkpoints(due)] if due else []
        for log, loaded, reader in due:
            self._memories[log.experiment_id].sizes[type(reader)] = loaded.size
        return writes

    def _earlier(self, experiment: Experiment, kind: type[Reader]) -> Loaded | None:
        """As this process had it, if others have done nothing since but add entries."""
        outdated, traffic = (
            self._memories[experiment.log.experiment_id].outdated,
            experiment.traffic,
        )
        loaded: Loaded | None = outdated.get(Readers, {}).pop(kind, None)
        if not (loaded and loaded.reader):
            return None
        then: Experiment = outdated[Experiments]
        if (then.log, then.traffic.rewrites) != (experiment.log, traffic.rewrites):
            return None
        loaded.reader.traffic = traffic
        return loaded

    def _position_before(self, experiment: Experiment) -> int:
        return experiment.traffic.position - len(self._decisions.entries.get(experiment.log, ()))


def _should_store(log: Log, loaded: Loaded) -> bool:
    assert loaded.reader
    is_slow = loaded.unsaved_seconds > loaded.most_unsaved_seconds
    return is_slow or _is_due(log, _interval(loaded), loaded.checkpoint, loaded.reader.position)


def _interval(loaded: Loaded) -> int:
    """It doubles with the size, so that an outcome's share of the bytes stays about the same."""
    assert loaded.reader
    every = loaded.reader.checkpoint_every
    while every < _LONGEST_INTERVAL and loaded.size > every * _BYTES_AN_OUTCOME:
        every *= 2
    return every


def _is_due(log: Log, every: int, since: int | None, position: int) -> bool:
    """At fixed positions, so that any process can tell without loading the reader.

    They differ by experiment, or those that share their traffic would all be due at once.
    """
    shift = _SHIFT * log.experiment_id
    return since is None or (since + shift) // every != (position + shift) // every


def checkpoint(work: UnitOfWork, experiment: Experiment) -> None:
    """Store every reader. Call it before the log is changed in a way that would teach otherwise."""
    for kind in work[Readers].kinds:
        loaded = work[Readers].up_to_date(experiment, kind)
        if loaded.reader and loaded.reader.position != loaded.checkpoint:
            loaded.checkpoint = None
    _note_rewrite(work, experiment)


def replace(work: UnitOfWork, experiment: Experiment, readers: Iterable[Reader]) -> None:
    """Put readers that have read the whole log in the place of the live ones."""
    for reader in readers:
        reader.position, reader.traffic = experiment.traffic.position, experiment.traffic
        work[Readers].loaded(experiment)[type(reader)] = Loaded(reader, checkpoint=None)
    _note_rewrite(work, experiment)


def _note_rewrite(work: UnitOfWork, experiment: Experiment) -> None:
    experiment.traffic.rewrites += 1
    work[Readers].unsaved[experiment.log] = experiment
    touch(work, experiment)
