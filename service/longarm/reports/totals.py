"""Running totals of the settled outcomes, so that a report never scans the log."""

from typing import Any

from msgspec import Struct, convert, field

from longarm.decisions.model import OBJECTIVE, Decision, OutcomeDelta
from longarm.decisions.readers.base import Reader, forget_stale_metrics
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.statistics.size_classes import size_classes
from longarm.statistics.timeline import ClosedBuckets, Timeline

_GROUPS = "learner", "holdout"
_KEYS = [(f"{group} count", f"{group} sum") for group in _GROUPS]


class ArmSums(Struct):
    count: int = 0
    total: float = 0.0
    imported: int = 0
    unsampled: float = 0.0
    """The further decisions that sampled outcomes stand for. `total` includes them."""

    @property
    def mean(self) -> float | None:
        return self.total / (self.count + self.unsampled) if self.count else None


class MetricSums(Struct):
    overall: ArmSums = field(default_factory=ArmSums)
    by_arm: dict[str, ArmSums] = {}


class RunningTotals(Struct):
    count: int = 0
    imported: int = 0
    unreported: int = 0
    """Decisions with no outcome of their own, which settled on the feedback of a stand-in: a
    decision that was served to the same subject in their place."""
    by_arm: dict[str, ArmSums] = {}
    by_size: dict[int, int] = {}
    timeline: Timeline = field(default_factory=Timeline)
    buckets: ClosedBuckets = {}
    metrics: dict[str, MetricSums] = {}
    by_position: dict[int, dict[str, ArmSums]] = {}
    """The sums at each position of the rankings, for the learner and for the holdout."""


class Totals(Reader):
    name = "totals"
    checkpoint_every = 64

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.sums = RunningTotals()

    def take(self, entries: Entries) -> None:
        self._count(entries, are_imported=False)

    def take_imported(self, entries: Entries) -> None:
        self._count(entries, are_imported=True)

    def dump(self) -> Any:
        return self.sums

    def restore(self, state: Any) -> None:
        self.sums = convert(state, RunningTotals)

    def _count(self, entries: Entries, are_imported: bool) -> None:
        """Count row by row, so that the sums are bit for bit the same however the log is
        batched."""
        sums, by_arm, timeline = self.sums, self.sums.by_arm, self.sums.timeline
        groups = (~entries.is_learners).tolist()
        weights = entries.weights().tolist() if entries.are_sampled else [1] * len(groups)
        columns = entries.decisions, entries.reported_at_settling, entries.reported_changes
        outcomes, counts = [], []
        for decision, settled, change, group, weight in zip(*columns, groups, weights, strict=True):
            for outcome, times in self._changed(decision, change) if change else [(settled, 1)]:
                if outcome is None:
                    sums.unreported += times
                    continue
                outcomes.append(outcome)
                counts.append(times)
                of_arm = by_arm.get(decision.arm) or self.of_arm(by_arm, decision.arm, ArmSums)
                of_arm.count += times
                weighted = times * weight
                of_arm.unsampled += weighted - times
                of_arm.total += weighted * outcome
                of_arm.imported += are_imported
                if decision.choice.group and decision.is_ranked:
                    self._count_position(decision.position, _GROUPS[group], outcome, times, weight)
                if (time := decision.settled_at) and not (decision.position and decision.is_backup):
                    if not timeline.start <= time < timeline.start + timeline.width:
                        timeline.move_to(time, sums.buckets)
                    count_key, sum_key = _KEYS[group]
                    timeline.open[count_key] = timeline.open.get(count_key, 0.0) + weighted
                    timeline.open[sum_key] = timeline.open.get(sum_key, 0.0) + weighted * outcome
        sums.count += sum(counts)
        sums.imported += are_imported * len(counts)
        for size, times in zip(size_classes(outcomes), counts, strict=True):
            sums.by_size[size] = sums.by_size.get(size, 0) + times

    def _changed(self, decision: Decision, change: OutcomeDelta) -> list[tuple[float | None, int]]:
        """Count the change's metrics. Return the objective's old value with a count of -1 and its
        new value with a count of 1, if the change affects the objective."""
        for name, value in change.after.items():
            if name != OBJECTIVE:
                metric = self.sums.metrics.setdefault(name, MetricSums())
                weight = 1 / decision.received.rates.get(name, 1)
                for sums in (metric.overall, self.of_arm(metric.by_arm, decision.arm, ArmSums)):
                    sums.count += name not in change.before
                    sums.unsampled += (name not in change.before) * (weight - 1)
                    sums.total += weight * (value - change.before.get(name, 0.0))
        forget_stale_metrics(self.sums.metrics, change.after)
        if OBJECTIVE not in change.after:
            return []
        return [(change.before.get(OBJECTIVE), -1), (change.after[OBJECTIVE], 1)]

    def _count_position(
        self, position: int, group: str, outcome: float, times: int, weight: float
    ) -> None:
        sums = self.sums.by_position.setdefault(position, {}).setdefault(group, ArmSums())
        sums.count, sums.total = sums.count + times, sums.total + times * weight * outcome
        sums.unsampled += times * (weight - 1)
