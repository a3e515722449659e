"""What a reader of the log must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar

import numpy as np

from longarm.common.versions import Upgrades, upgraded
from longarm.decisions.model import OBJECTIVE
from longarm.decisions.readers.entries import Entries
from longarm.experiments.metrics import MAX_METRICS
from longarm.experiments.model import Experiment
from longarm.learners.memory import MAX_REMEMBERED_ARMS

T = TypeVar("T")


class Reader(ABC):
    """A reader gets the imported rows, and then the log's entries in order, except voided ones.

    A live experiment, a restart and a rebuild divide the entries into different batches. The reader
    must reach the same state in every case.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Goes up whenever the layout of `dump` changes, with an entry in `upgrades`."""
    upgrades: ClassVar[Upgrades] = {}
    checkpoint_every: ClassVar[int]
    """The number of entries between checkpoints. Storing the state should cost about as much as
    reading this many entries again. A large state is therefore stored less often, and a reader that
    is slow to catch up is stored more often."""
    may_be_slow: ClassVar[bool] = False
    """Whether reading can be slow. Such a reader takes each entry as it comes, so that it never has
    to catch up on a long backlog."""
    reads_so_far: ClassVar[bool] = False
    """Whether the reader also gets the running totals of decisions that have not yet settled."""

    def __init__(self, experiment: Experiment) -> None:
        """Create a reader that has read nothing yet."""
        self._sources, self.traffic = experiment.sources, experiment.traffic
        self.position = 0
        """The `settled_order` of the last entry that was read."""

    def read(self, entries: Entries) -> None:
        """Process the entries that this reader has not read yet."""
        if not len(entries := entries.after_position(self.position)):
            return
        self.position = entries.last_position
        if entries.changes and not self.reads_so_far:
            entries = entries.results
        for start, end in self._sources.voids:
            entries = entries.where((entries.made_at < start) | (entries.made_at >= end))
        if voided := self._sources.voided:
            entries = entries.where(
                np.array([one.serial not in voided for one in entries.decisions], bool)
            )
        if len(entries):
            self.take(entries)

    @property
    def dumped_position(self) -> int:
        """The position from which a restored reader must continue. It lies before any entries that
        are held back, since those are not in the dump."""
        return self.position

    def release(self) -> None:  # noqa: B027 - most readers hold nothing back
        """Process any entries that are held back. A live reader gets this call only at the end of a
        delivery (see `deliveries.py`)."""

    def of_arm(self, by_arm: dict[str, T], arm: str, new: Callable[[], T]) -> T:
        """Get or create an arm's sums. Over the cap on arms, only the arms that a report lists keep
        theirs."""
        if (found := by_arm.get(arm)) is not None:
            return found
        if len(by_arm) >= MAX_REMEMBERED_ARMS:
            if arm not in self.traffic.by_arm:
                return new()
            for unlisted in by_arm.keys() - self.traffic.by_arm.keys():
                del by_arm[unlisted]
        return by_arm.setdefault(arm, new())

    def load(self, version: int, position: int, state: Any) -> None:
        self.restore(upgraded(state, version, self.version, self.upgrades))
        self.position = position

    @abstractmethod
    def take(self, entries: Entries) -> None:
        """Process one or more entries: settled decisions, their metrics, and later feedback."""

    def take_imported(self, entries: Entries) -> None:  # noqa: B027 - most readers leave them out
        """Process imported decisions. They have no time, no subject and no position in the log."""

    @abstractmethod
    def dump(self) -> Any:
        """The state, as data that `codec` can store. Its size must not grow with the log."""

    @abstractmethod
    def restore(self, state: Any) -> None: ...


def forget_stale_metrics(by_name: dict[str, Any], seen: Iterable[str]) -> None:
    """Keep only the most recently seen metrics. Which those are depends on the log alone."""
    for name in seen:
        if name in by_name:
            by_name[name] = by_name.pop(name)
    while len(by_name) > 2 * MAX_METRICS:
        del by_name[next(name for name in by_name if name != OBJECTIVE)]
