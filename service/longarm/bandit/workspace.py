"""A workspace that keeps its whole log in memory, and does the service's background work itself."""

import heapq
from bisect import bisect_right
from copy import deepcopy
from itertools import islice
from operator import attrgetter
from typing import Any

from longarm.common.instants import SECOND, Instant
from longarm.database import codec
from longarm.decisions.model import UNFINISHED, Decision
from longarm.decisions.moving import end_windows
from longarm.decisions.readers.entries import Entries
from longarm.decisions.readers.learning import Learning
from longarm.decisions.rows import LogCache, LogSource
from longarm.decisions.workspace import R, Workspace
from longarm.experiments.model import Experiment
from longarm.reports.explaining import explanation
from longarm.reports.snapshot import READERS, Snapshot

_ENTRIES_AT_ONCE = 256
"""Entries pile up to this many before the readers get them, since numpy is slow on few rows."""
_FIRST_PRUNING = 10_000

_expires_at = attrgetter("expires_at")


class MemoryWorkspace(Workspace):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment, LogCache(LogSource()), [])
        self._readers = {kind: kind(experiment) for kind in READERS}
        self._windows: list[tuple[Instant, int, list[Decision]]] = []
        """A heap with an item for each batch of decisions, ordered by the earliest end
        of a window.
        """
        self._prune_at = _FIRST_PRUNING

    def find(self, kind: type[R]) -> R:
        reader = self._readers[kind]
        assert isinstance(reader, kind)
        if unread := self.experiment.state.position - reader.position:
            reader.read(Entries(self.entries[-unread:]))
        return reader

    def begin(self, now: Instant) -> None:
        """Run before each call: advance the time, and end the windows that are due."""
        # Each decision adds a microsecond, so our time may be slightly ahead of the clock.
        self.now = self.now if 0 < self.now - now < SECOND else now
        while self._windows and self._windows[0][0] <= self.now:
            *_, made = heapq.heappop(self._windows)
            due = bisect_right(made, self.now, key=_expires_at)
            end_windows(self, made[:due])
            self._watch(made[due:])
            self.end()

    def end(self) -> None:
        """Run after each call: schedule the new windows, feed the readers and apply retention."""
        self._watch(self.rows.take_unsaved().new)
        if len(self.entries) >= _ENTRIES_AT_ONCE:
            self._feed_readers()
        if self.experiment.settings.retention_seconds and len(self.rows.decisions) > self._prune_at:
            self._prune()
            self._prune_at = max(2 * len(self.rows.decisions), _FIRST_PRUNING)

    def snapshot(self) -> Snapshot:
        self._feed_readers()
        learning = self.learning()
        if learning.held:  # Reading a report must not change what is learned.
            learning = deepcopy(learning)
            learning.release()

        def newest(most: int) -> list[Decision]:
            return list(islice(reversed(self.rows.decisions.values()), most))

        readers = self._readers | {Learning: learning}
        explained = explanation(learning, newest)
        return Snapshot(self.experiment, readers, explanation=explained)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the readers as the service stores them, without their caches."""
        self._feed_readers()
        stored = [(one.version, one.dumped_position, one.dump()) for one in self._readers.values()]
        return vars(self) | {"_readers": codec.encode(stored), "entries": [*self.learning().held]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._readers = {kind: kind(self.experiment) for kind in READERS}
        for reader, stored in zip(
            self._readers.values(), codec.decode(state["_readers"]), strict=True
        ):
            reader.load(*stored)

    def _watch(self, made: list[Decision]) -> None:
        if made:
            heapq.heappush(self._windows, (made[0].expires_at, made[0].serial, made))

    def _feed_readers(self) -> None:
        entries = Entries(self.entries.copy())
        for reader in self._readers.values():
            reader.read(entries)
        self.entries.clear()

    def _prune(self) -> None:
        settings, rows = self.experiment.settings, self.rows
        seconds = max(settings.retention_seconds or 0, settings.sticky_seconds or 0)
        oldest = self.now - seconds * SECOND
        kept = rows.decisions = {
            serial: one
            for serial, one in rows.decisions.items()
            if one.made_at >= oldest or one.expires_at > self.now or one.status in UNFINISHED
        }
        theirs = {
            key: [one for one in own if one.serial in kept] for key, own in rows.subjects.items()
        }
        rows.subjects = {subject: own for subject, own in theirs.items() if own}
        older = {key: [one for one in own if one.serial in kept] for key, own in rows.older.items()}
        rows.older = {subject: own for subject, own in older.items() if own}
        rows.requests = {key: one for key, one in rows.requests.items() if one.serial in kept}
        rows.feedback_targets = {key: at for key, at in rows.feedback_targets.items() if at in kept}
        rows.aliases = {key: id_ for key, id_ in rows.aliases.items() if id_ in rows.subjects}
