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
    """It gets the imports, and then the log's entries in order, the voided ones left out.

    A live experiment, a restart and a rebuild split these into different calls, and must all end
    in the same state.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Goes up whenever the layout of `dump` changes, with an entry in `upgrades`."""
    upgrades: ClassVar[Upgrades] = {}
    checkpoint_every: ClassVar[int]
    """Entries. Storing it should cost about as much as reading this many again from the log.
    A large state is stored less often, and one that is slow to read, more often."""
    may_be_slow: ClassVar[bool] = False
    """It reads each entry as it comes, so that no backlog has to be read at once."""
    reads_so_far: ClassVar[bool] = False

    def __init__(self, experiment: Experiment) -> None:
        """One that has read nothing yet."""
        self._sources, self.traffic = experiment.sources, experiment.traffic
        self.position = 0
        """The `settled_order` of the last entry that it read."""

    def read(self, entries: Entries) -> None:
        """Take in those that it has not read yet."""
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
        """Where one that is restored from its dump must read on: before what it holds back."""
        return self.position

    def release(self) -> None:  # noqa: B027 - most readers hold nothing back
        """Take in what it holds back. The live one is told so only as a delivery ends."""

    def of_arm(self, by_arm: dict[str, T], arm: str, new: Callable[[], T]) -> T:
        """An arm's sums. Past the cap, only those of the arms that a report lists are kept."""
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
        """Decisions that settle, their metrics, and reports that came later. At least one."""

    def take_imported(self, entries: Entries) -> None:  # noqa: B027 - most readers leave them out
        """Decisions that were made elsewhere. They have no time, subject or place in the log."""

    @abstractmethod
    def dump(self) -> Any:
        """Data that `codec` can store. Its size does not grow with the log."""

    @abstractmethod
    def restore(self, state: Any) -> None: ...


def forget_stale_metrics(by_name: dict[str, Any], seen: Iterable[str]) -> None:
    """Metrics come and go, so only the latest are kept. The log alone decides which those are."""
    for name in seen:
        if name in by_name:
            by_name[name] = by_name.pop(name)
    while len(by_name) > 2 * MAX_METRICS:
        del by_name[next(name for name in by_name if name != OBJECTIVE)]
