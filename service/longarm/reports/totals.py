"""Running totals of the settled outcomes, so that a report never scans the log."""

import math

from msgspec import Struct, field

from longarm.learners.base import Treatment
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.statistics.running_mean import RunningMean
from longarm.statistics.timeline import Timeline

_SMALLEST_EXPONENT = -50


class Counts(Struct, array_like=True):
    """Outcomes, and how many of them the learner did not take at face value."""

    count: int = 0
    clipped: int = 0
    skipped: int = 0

    def add(self, treatment: Treatment) -> None:
        self.count += 1
        if treatment is Treatment.CLIPPED:
            self.clipped += 1
        elif treatment is Treatment.SKIPPED:
            self.skipped += 1


class ArmResults(Struct, array_like=True):
    counts: Counts = field(default_factory=Counts)
    total: float = 0.0
    imported: int = 0
    weighted: RunningMean = field(default_factory=RunningMean)
    """The learner's own outcomes, weighted to undo its choosing."""


class Results(Struct, array_like=True):
    """Everything here follows from the log, and is made anew by a rebuild."""

    counts: Counts = field(default_factory=Counts)
    imported: int = 0
    voided: int = 0
    by_arm: dict[str, ArmResults] = {}
    by_size: dict[int, Counts] = {}
    learner_units: RunningMean = field(default_factory=RunningMean)
    holdout_units: RunningMean = field(default_factory=RunningMean)
    timeline: Timeline = field(default_factory=Timeline)

    def count(self, arm: str, outcome: float, treatment: Treatment) -> ArmResults:
        """Count an outcome, and give its arm's totals. Past the cap on arms, none keeps them."""
        self.counts.add(treatment)
        size = size_class(outcome)
        (self.by_size.get(size) or self.by_size.setdefault(size, Counts())).add(treatment)
        results = self.by_arm.get(arm) or ArmResults()
        if len(self.by_arm) < MAX_REMEMBERED_ARMS:
            self.by_arm[arm] = results
        results.counts.add(treatment)
        results.total += outcome
        return results


def size_class(outcome: float) -> int:
    """0 for 0; otherwise a number with the outcome's sign that grows by 1 as it doubles."""
    if outcome == 0:
        return 0
    size = max(math.frexp(outcome)[1] - _SMALLEST_EXPONENT, 1)
    return size if outcome > 0 else -size


def size_range(size: int) -> tuple[float, float]:
    """The lowest and highest outcomes of a size class."""
    far = math.ldexp(math.copysign(1, size), abs(size) + _SMALLEST_EXPONENT) if size else 0.0
    near = far / 2 if abs(size) > 1 else 0.0
    return min(near, far), max(near, far)
