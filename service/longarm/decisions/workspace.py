"""One experiment, with all that acting and feedback work on."""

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
    """The service has one for each experiment of a transaction, and a `Bandit` has one for good."""

    def __init__(self, experiment: Experiment, rows: LogCache, entries: list[LogEntry]) -> None:
        self.experiment = experiment
        self.rows = rows
        self.entries = entries
        """The log's latest entries, which some reader has still to read."""
        self.now: Instant = 0
        """Each new decision moves it on by a microsecond, so that no two have the same time."""

    @abstractmethod
    def find(self, kind: type[R]) -> R | None:
        """A reader that has read the whole log. None where its stored state cannot be read."""

    def learning(self) -> Learning:
        if (found := self.find(Learning)) is None:
            raise UnreadableStateError(
                f"what {self.experiment.name!r} has learned cannot be read, perhaps because a "
                "later version stored it; run that version, or rebuild the experiment from its log"
            )
        return found
