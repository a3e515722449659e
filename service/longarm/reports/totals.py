"""Running totals of the settled outcomes, so that a report never scans the log."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, convert, field

from longarm.decisions.model import Decision
from longarm.decisions.readers.base import Imported, Reader
from longarm.experiments.model import Experiment
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.statistics.size_classes import size_class
from longarm.statistics.timeline import ClosedBuckets, Timeline


class ArmSums(Struct):
    count: int = 0
    total: float = 0.0
    imported: int = 0


class Sums(Struct):
    count: int = 0
    imported: int = 0
    by_arm: dict[str, ArmSums] = {}
    by_size: dict[int, int] = {}
    timeline: Timeline = field(default_factory=Timeline)
    buckets: ClosedBuckets = {}


class Totals(Reader):
    name = "totals"
    checkpoint_every = 64

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.sums = Sums()

    def take(self, decisions: Sequence[Decision]) -> None:
        sums = self.sums
        for decision in decisions:
            choice, outcome, holdout = decision.choice, decision.outcome, decision.chosen.holdout
            self._count(choice.arm.name, outcome)
            assert decision.settled_at is not None
            sums.timeline.move_to(decision.settled_at, sums.buckets)
            sums.timeline.add("holdout count" if holdout else "learner count", 1)
            sums.timeline.add("holdout sum" if holdout else "learner sum", outcome)

    def take_imported(self, rows: Sequence[Imported]) -> None:
        for choice, outcome in rows:
            self._count(choice.arm.name, outcome).imported += 1
        self.sums.imported += len(rows)

    def dump(self) -> Any:
        return self.sums

    def restore(self, state: Any) -> None:
        self.sums = convert(state, Sums)

    def _count(self, arm: str, outcome: float) -> ArmSums:
        """Count an outcome, and give its arm's sums. Past the cap on arms, none keeps them."""
        sums, size = self.sums, size_class(outcome)
        sums.count += 1
        sums.by_size[size] = sums.by_size.get(size, 0) + 1
        of_arm = sums.by_arm.get(arm) or ArmSums()
        if len(sums.by_arm) < MAX_REMEMBERED_ARMS:
            sums.by_arm[arm] = of_arm
        of_arm.count += 1
        of_arm.total += outcome
        return of_arm
