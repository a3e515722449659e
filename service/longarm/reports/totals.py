"""Running totals of the settled outcomes, so that a report never scans the log."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, convert, field

from longarm.decisions.model import OBJECTIVE, Chosen, Decision, OutcomeChange, Outcomes
from longarm.decisions.readers.base import Imported, Reader, forget_stale_metrics
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.statistics.size_classes import size_class
from longarm.statistics.timeline import ClosedBuckets, Timeline


class ArmSums(Struct):
    count: int = 0
    total: float = 0.0
    imported: int = 0

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None


class MetricSums(Struct):
    overall: ArmSums = field(default_factory=ArmSums)
    by_arm: dict[str, ArmSums] = {}


class Sums(Struct):
    count: int = 0
    imported: int = 0
    by_arm: dict[str, ArmSums] = {}
    by_size: dict[int, int] = {}
    timeline: Timeline = field(default_factory=Timeline)
    buckets: ClosedBuckets = {}
    metrics: dict[str, MetricSums] = {}
    by_position: dict[int, dict[str, ArmSums]] = {}
    """Of rankings, by group."""


class Totals(Reader):
    name = "totals"
    checkpoint_every = 64

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.sums = Sums()

    def take(self, entries: Entries) -> None:
        for settles, run in entries.runs():
            (self._take_settled if settles else self._take_changes)(run)

    def _take_settled(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            self._count_settled(decision, decision.outcome, 1)

    def _take_changes(self, changes: Sequence[OutcomeChange]) -> None:
        for decision, _, before, after in changes:
            if OBJECTIVE in after:
                self._count_settled(decision, before[OBJECTIVE], -1)
                self._count_settled(decision, after[OBJECTIVE], 1)
            self._count_metrics(decision.choice.arm.name, before, after)

    def take_imported(self, rows: Sequence[Imported]) -> None:
        for row in rows:
            if row.result is not None:
                self._count(row.chosen, row.result).imported += 1
                self.sums.imported += 1
            self._count_metrics(row.choice.arm.name, {}, row.metrics)

    def dump(self) -> Any:
        return self.sums

    def restore(self, state: Any) -> None:
        self.sums = convert(state, Sums)

    def _count_settled(self, decision: Decision, outcome: float, times: int) -> None:
        timeline, chosen = self.sums.timeline, decision.chosen
        self._count(chosen, outcome, times)
        if not chosen.is_backup:
            assert decision.settled_at is not None
            timeline.move_to(decision.settled_at, self.sums.buckets)
            timeline.add(f"{_group(chosen)} count", times)
            timeline.add(f"{_group(chosen)} sum", times * outcome)

    def _count(self, chosen: Chosen, outcome: float, times: int = 1) -> ArmSums:
        """Count an outcome, or with -1 take it back, and give its arm's sums."""
        sums, size = self.sums, size_class(outcome)
        sums.count += times
        sums.by_size[size] = sums.by_size.get(size, 0) + times
        if chosen.is_ranked:
            groups = sums.by_position.setdefault(chosen.position, {})
            own = groups.setdefault(_group(chosen), ArmSums())
            own.count, own.total = own.count + times, own.total + times * outcome
        of_arm = self.of_arm(sums.by_arm, chosen.choice.arm.name, ArmSums)
        of_arm.count += times
        of_arm.total += times * outcome
        return of_arm

    def _count_metrics(self, arm: str, before: Outcomes, after: Outcomes) -> None:
        for name, value in after.items():
            if name != OBJECTIVE:
                metric = self.sums.metrics.setdefault(name, MetricSums())
                for sums in (metric.overall, self.of_arm(metric.by_arm, arm, ArmSums)):
                    sums.count += name not in before
                    sums.total += value - before.get(name, 0.0)
        forget_stale_metrics(self.sums.metrics, after)


def _group(chosen: Chosen) -> str:
    return "learner" if chosen.is_learners else "holdout"
