"""An experiment with all its readers, as of one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.cell_evidence import CellEvidence
from longarm.decisions.readers.evidence import ArmEvidence
from longarm.decisions.readers.learning import Learning
from longarm.decisions.readers.segments import Segments
from longarm.decisions.readers.waits import Waits
from longarm.experiments.model import Experiment
from longarm.learners.base import Explanation
from longarm.reports.totals import Totals

R = TypeVar("R", bound=Reader)

READERS: tuple[type[Reader], ...] = (Learning, Totals, ArmEvidence, Segments, Waits)
"""The readers of every experiment, except one with a private context."""


def readers_of(experiment: Experiment) -> tuple[type[Reader], ...]:
    return (CellEvidence,) if experiment.settings.has_private_context else READERS


@dataclass(frozen=True, slots=True)
class Snapshot:
    experiment: Experiment
    readers: Mapping[type[Reader], Reader]
    """The readers that could be loaded."""
    broken: bool = False
    """Whether the stored state of some reader could not be read."""
    explanation: Explanation = field(default_factory=Explanation)
    """Which context keys matter. It needs the log, so it is empty in lists of experiments."""
    dropped: int = 0
    """Decisions that SDKs have said they dropped, outside the voided periods."""

    def __getitem__(self, kind: type[R]) -> R:
        """The reader of this kind, or an empty one if it is missing. The report warns of that."""
        reader = self.readers.get(kind)
        return reader if isinstance(reader, kind) else kind(self.experiment)
