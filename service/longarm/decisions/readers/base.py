"""What a reader of the log must provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from longarm.common.versions import Upgrades, upgraded
from longarm.decisions.model import Decision
from longarm.experiments.model import Experiment
from longarm.learners.base import Choice


class Imported(NamedTuple):
    choice: Choice
    outcome: float


class Reader(ABC):
    """It gets the imports, and then the settled decisions in order, the voided ones left out.

    A live experiment, a restart and a rebuild split these into different calls, and must all end
    in the same state.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Goes up whenever the layout of `dump` changes, with an entry in `upgrades`."""
    upgrades: ClassVar[Upgrades] = {}
    checkpoint_every: ClassVar[int]
    """Outcomes. Storing it should cost about as much as reading this many again from the log.
    A large state is stored less often."""

    def __init__(self, experiment: Experiment) -> None:
        """One that has read nothing yet."""
        self._sources = experiment.sources
        self.position = 0
        """How many decisions had settled when it last read."""

    def read(self, settled: Sequence[Decision]) -> None:
        """Take in those that it has not read yet."""
        new = [decision for decision in settled if decision.settled_order > self.position]
        if new:
            self.position = new[-1].settled_order
            is_void = self._sources.is_void
            self.take([d for d in new if not is_void(d.made_at)] if self._sources.voids else new)

    def load(self, version: int, position: int, state: Any) -> None:
        self.restore(upgraded(state, version, self.version, self.upgrades))
        self.position = position

    @abstractmethod
    def take(self, decisions: Sequence[Decision]) -> None: ...

    @abstractmethod
    def take_imported(self, rows: Sequence[Imported]) -> None: ...

    @abstractmethod
    def dump(self) -> Any:
        """Data that `codec` can store. Its size does not grow with the log."""

    @abstractmethod
    def restore(self, state: Any) -> None: ...
