"""The workspace: one experiment, with everything that acting and feedback work on."""

from abc import ABC, abstractmethod
from typing import TypeVar

from longarm.common.errors import UnreadableStateError
from longarm.common.instants import Instant
from longarm.decisions.model import LogEntry
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.learning import Learning
from longarm.decisions.rows import LogCache
from longarm.experiments.model import Experiment

R = TypeVar("R", bound=Reader)


class Workspace(ABC):
    """An experiment, the rows of its log that are in memory, and its readers.

    The service makes a workspace for each experiment in a transaction. A `Bandit` keeps one for its
    whole life.
    """

    def __init__(self, experiment: Experiment, rows: LogCache, entries: list[LogEntry]) -> None:
        self.experiment = experiment
        self.rows = rows
        self.entries = entries
        """The log's latest entries, which at least one reader has not read yet."""
        self.now: Instant = 0
        """Each request for a new decision adds a microsecond, so no two requests have the same
        time.
        """

    @abstractmethod
    def find(self, kind: type[R]) -> R | None:
        """The reader of this kind, fully up to date. None if its stored state cannot be read."""

    def learning(self) -> Learning:
        if (found := self.find(Learning)) is None:
            raise UnreadableStateError(
                f"what {self.experiment.name!r} has learned cannot be read, perhaps because a "
                "later version stored it; run that version, or rebuild the experiment from its log"
            )
        return found
