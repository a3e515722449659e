"""Assembles an experiment's report from a snapshot of its readers."""

from dataclasses import replace

from msgspec import json

from longarm.common.errors import InvalidRequestError
from longarm.common.instants import Instant, to_datetime
from longarm.decisions.findings import OTHER_VALUES, Analysis
from longarm.decisions.model import OBJECTIVE
from longarm.decisions.readers.evidence import ArmEvidence
from longarm.decisions.readers.segments import Segments
from longarm.decisions.readers.waits import Waits
from longarm.experiments.model import Span
from longarm.reports import arms, context, counts, evidence_warnings, limits, warnings
from longarm.reports.cells import CellReporter
from longarm.reports.factors import factor_reports
from longarm.reports.lift import LiftFindings
from longarm.reports.metrics import MetricFindings
from longarm.reports.positions import positions
from longarm.reports.schemas import Caution, Covers, MetricReport, Report, Segment, Shadow
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import ArmSums, MetricSums, Totals
from longarm.reports.verdict import VerdictWriter
from longarm.reports.wording import quoted
from longarm.verdict.findings import Findings
from longarm.verdict.tally import COUNT, TOTAL, UNSAMPLED, Tally


def reporter_for(
    snapshot: Snapshot, now: Instant, since: Instant | None = None, until: Instant | None = None
) -> "Reporter | CellReporter":
    """With `since` or `until`, the report covers only the decisions made in that range."""
    experiment, asked = snapshot.experiment, None
    if since is not None and until is not None and since >= until:
        raise InvalidRequestError("since: it must be before `until`")
    if since is not None or until is not None:
        end = max(now, since or 0) + 1 if until is None else until
        asked = Span(min(experiment.created_at, end) if since is None else since, end)
    kind = CellReporter if experiment.settings.has_private_context else Reporter
    return kind(snapshot, now, asked)


class Reporter:
    def __init__(self, snapshot: Snapshot, now: Instant, asked: Span | None = None) -> None:
        experiment = snapshot.experiment
        readers = snapshot[ArmEvidence], snapshot[Segments], snapshot[Waits]
        self._snapshot, self._settings = snapshot, experiment.settings
        self._analysis = Analysis(experiment, *readers, now, asked)

    def report(self, by: str | None = None) -> Report:
        snapshot, analysis, settings = self._snapshot, self._analysis, self._settings
        findings, covers, by_arm = (
            analysis.findings,
            analysis.covers,
            counts.of_arms(snapshot, analysis),
        )
        metrics = [
            MetricFindings(name, analysis.of_metric(name), findings) for name in settings.metrics
        ]
        writer = self._writer(findings, metrics)
        if not covers:
            shares = {arm: own.share for arm, own in by_arm.items()}
            writer = replace(writer, shares=shares, explanation=snapshot.explanation)
        return Report(
            objective=settings.objective,
            verdict=writer.verdict(),
            covers=covers
            and Covers(since=to_datetime(covers.start), until=to_datetime(covers.end)),
            **counts.of_decisions(snapshot, analysis),
            so_far=counts.so_far(snapshot, analysis),
            arms=arms.arm_reports(findings, by_arm, arms.statuses(snapshot.experiment)),
            leader=findings.leader.arm if findings.leader else None,
            lift=writer.lifts.lift,
            noised=settings.privacy is not None,
            warnings=self._warnings(metrics),
            metrics={metric.name: self._metric(metric) for metric in metrics},
            factors=factor_reports(settings, findings, by_arm),
            positions=[] if covers else positions(snapshot),
            shadow=None if covers else self._shadow(),
            context=None if covers else context.keys(snapshot),
            segments=None if by is None else self.segments(by),
        )

    def segments(self, key: str) -> list[Segment]:
        if key not in (keys := self._settings.segments):
            has = f"its `segments` are {quoted(*keys)}" if keys else "it has no `segments`"
            raise InvalidRequestError(f"by: {has}; add the key to that setting first")
        parts = self._analysis.findings.segments[key]
        return [self._segment(key, label, part) for label, part in parts.items()]

    def _writer(self, findings: Findings, metrics: list[MetricFindings]) -> VerdictWriter:
        is_live = self._analysis.covers is None
        return VerdictWriter(
            findings, self._settings, LiftFindings.of(findings), metrics, is_live=is_live
        )

    def _warnings(self, metrics: list[MetricFindings]) -> list[Caution]:
        snapshot, analysis = self._snapshot, self._analysis
        of_evidence = [*evidence_warnings.warnings(analysis)]
        limited = self._settings.limits()
        of_evidence += (warning for one in metrics for warning in one.warnings(one.name in limited))
        if analysis.covers:
            return [*warnings.of_state(snapshot), *of_evidence]
        return [
            *warnings.of_state(snapshot),
            *warnings.of_traffic(snapshot, analysis.now),
            *of_evidence,
            *limits.warnings(snapshot),
            *context.warnings(snapshot.explanation),
        ]

    def _metric(self, found: MetricFindings) -> MetricReport:
        snapshot, analysis, name = self._snapshot, self._analysis, found.name
        sums, limit = (
            snapshot[Totals].sums.metrics.get(name, MetricSums()),
            limits.use(snapshot, name),
        )
        if analysis.covers:
            tally = analysis.tally(name)
            sums, limit = MetricSums(_overall(tally), arms.all_sums(tally)), None
        result = found.result(self._arms, sums.by_arm, sums.overall, counts.sizes(analysis, name))
        return MetricReport(**dict(result), better=self._settings.metrics[name].better, limit=limit)

    def _segment(self, key: str, label: str, findings: Findings) -> Segment:
        """One segment's results. Its arms' counts cover only the learner's settled decisions."""
        analysis, shares = self._analysis, arms.recent_shares(findings)
        metrics = [
            MetricFindings(name, analysis.of_metric(name, key, label), findings)
            for name in self._settings.metrics
        ]
        writer, tally = self._writer(findings, metrics), analysis.tally(OBJECTIVE, key, label)
        sums = dict.fromkeys(self._arms, ArmSums()) | arms.learners_sums(
            tally, findings.table.origin
        )
        by_arm = {
            arm: arms.Counts(own, own.count, share=shares.get(arm, 0)) for arm, own in sums.items()
        }
        return Segment(
            value="other" if label == OTHER_VALUES else json.decode(label),
            pooled=label == OTHER_VALUES,
            decisions=tally.count,
            verdict=writer.verdict(),
            leader=findings.leader.arm if findings.leader else None,
            lift=writer.lifts.lift,
            arms=arms.arm_results(findings, by_arm, arms.statuses(self._snapshot.experiment)),
            metrics={
                one.name: one.result(
                    self._arms,
                    arms.learners_sums(own, one.findings.table.origin),
                    _overall(own),
                    {},
                )
                for one in metrics
                for own in [analysis.tally(one.name, key, label)]
            },
        )

    @property
    def _arms(self) -> list[str]:
        return [arm.name for arm in self._settings.arms]

    def _shadow(self) -> Shadow | None:
        traffic = self._snapshot.experiment.traffic
        if not (count := traffic.shadow.count):
            return None
        overall, recent = traffic.shadow.total / count, traffic.recent_agreement()
        recent = overall if recent is None else recent
        return Shadow(decisions=count, agreement=overall, recent_agreement=recent)


def _overall(tally: Tally) -> ArmSums:
    count, total, unsampled = tally.plain[:, [COUNT, TOTAL, UNSAMPLED]].sum(axis=(0, 2)).tolist()
    return ArmSums(round(count), total, unsampled=unsampled)
