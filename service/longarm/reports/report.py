"""What an experiment has shown so far."""

from collections.abc import Mapping, Sequence

from msgspec import json

from longarm.common.errors import InvalidRequestError
from longarm.common.instants import Instant
from longarm.decisions.findings import Findings
from longarm.decisions.readers.evidence import Evidence
from longarm.decisions.readers.segments import POOLED, Segments
from longarm.experiments.traffic import Traffic
from longarm.reports import context, limits, warnings
from longarm.reports.arms import arm_reports, segment_arms
from longarm.reports.lift import LiftFindings
from longarm.reports.metrics import MetricFindings
from longarm.reports.positions import positions
from longarm.reports.schemas import MetricReport, Report, Segment, Shadow
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import MetricSums, Totals
from longarm.reports.verdict import judge
from longarm.reports.waits import Waits
from longarm.reports.wording import quoted
from longarm.statistics.tally import Tally

_FEW_PENDING = 0.01


class Reporter:
    def __init__(self, snapshot: Snapshot, now: Instant) -> None:
        self._snapshot, self._now = snapshot, now
        traffic, due_before = snapshot.experiment.traffic, now - snapshot[Waits].overdue_after()
        self._missing = list(warnings.of_missing_outcomes(snapshot, due_before))
        self._findings = Findings(
            snapshot.experiment.settings,
            snapshot[Evidence].current(),
            snapshot[Segments].current(),
            snapshot.experiment.state.removed,
            # Good and bad outcomes may take different times, so the first to come can mislead.
            mature_until=due_before if traffic.pending > _FEW_PENDING * traffic.settled else None,
            unreliable={warning.arm for warning in self._missing if warning.arm},
        )

    def report(self, by: str | None = None) -> Report:
        snapshot, findings = self._snapshot, self._findings
        experiment, sums, lifts = (
            snapshot.experiment,
            snapshot[Totals].sums,
            LiftFindings.of(findings),
        )
        traffic, forgotten = experiment.traffic, experiment.sources.forgotten
        counted = sums.count - sums.imported + sums.unreported
        left_out = max(traffic.voided + traffic.settled - forgotten - counted, 0)
        evidence = snapshot[Evidence]
        metrics = [
            MetricFindings.of(name, findings, evidence.current(name), evidence.series(name))
            for name in experiment.settings.metrics
        ]
        return Report(
            objective=experiment.settings.objective,
            verdict=judge(findings, lifts, traffic.recent_shares(), _harmed(metrics)),
            decisions=traffic.decisions + traffic.voided + sums.imported,
            learned=sums.count,
            pending=traffic.pending,
            expired=traffic.expired + sums.unreported,
            voided=left_out if Totals in snapshot.readers else 0,
            forgotten=forgotten,
            imported=sums.imported,
            deferred=traffic.deferred,
            switched=traffic.switched,
            dropped=snapshot.dropped,
            arms=arm_reports(snapshot, findings),
            leader=findings.lead.arm if findings.lead else None,
            lift=lifts.lift,
            noised=experiment.settings.privacy is not None,
            warnings=[
                *warnings.of_state(snapshot),
                *warnings.of_traffic(snapshot, self._now),
                *self._missing,
                *warnings.of_arms(snapshot, findings),
                *warnings.of_lift(findings, lifts),
                *(warning for metric in metrics for warning in metric.warnings()),
                *limits.warnings(snapshot),
                *context.warnings(snapshot.explanation),
            ],
            metrics={metric.name: self._metric(metric) for metric in metrics},
            positions=positions(snapshot),
            shadow=_shadow(traffic),
            context=context.keys(snapshot),
            segments=None if by is None else self.segments(by),
        )

    def segments(self, key: str) -> list[Segment]:
        keys = self._snapshot.experiment.settings.segments
        if key not in keys:
            has = f"its `segments` are {quoted(*keys)}" if keys else "it has no `segments`"
            raise InvalidRequestError(f"by: {has}; add the key to that setting first")
        parts = self._findings.segments.get(key, {})
        reader, names = self._snapshot[Segments], self._snapshot.experiment.settings.metrics
        own = [label for label in parts if label != POOLED]
        tallies = {name: reader.current(name)[key].among(own) for name in names}
        return [
            self._segment(label, part, {name: tallies[name][label] for name in names})
            for label, part in parts.items()
        ]

    def _metric(self, found: MetricFindings) -> MetricReport:
        snapshot, name = self._snapshot, found.name
        result = found.result(snapshot[Totals].sums.metrics.get(name, MetricSums()))
        better = snapshot.experiment.settings.metrics[name].better
        return MetricReport(**dict(result), better=better, limit=limits.use(snapshot, name))

    def _segment(self, label: str, findings: Findings, tallies: Mapping[str, Tally]) -> Segment:
        reader = self._snapshot[Segments]
        arms, lifts = segment_arms(findings, reader.series()), LiftFindings.of(findings)
        metrics = [
            MetricFindings.of(name, findings, tally, reader.series(name))
            for name, tally in tallies.items()
        ]
        return Segment(
            value="other" if label == POOLED else json.decode(label),
            pooled=label == POOLED,
            decisions=findings.tally.count,
            # A segment's shares count what a pause forced, so they are not the learner's picks.
            verdict=judge(findings, lifts, {}, _harmed(metrics)),
            leader=findings.lead.arm if findings.lead else None,
            lift=lifts.lift,
            arms=arms,
            metrics={metric.name: metric.result() for metric in metrics},
        )


def _harmed(metrics: Sequence[MetricFindings]) -> list[str]:
    return [metric.name for metric in metrics if metric.harm]


def _shadow(traffic: Traffic) -> Shadow | None:
    if not (count := traffic.shadow.count):
        return None
    overall, recent = traffic.shadow.total / count, traffic.recent_agreement()
    recent = overall if recent is None else recent
    return Shadow(decisions=count, agreement=overall, recent_agreement=recent)
