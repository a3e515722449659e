"""The report of an experiment whose context is private. Only its count of reports is exact."""

from collections import Counter
from collections.abc import Iterator

from longarm.common.errors import InvalidRequestError
from longarm.common.instants import Instant, to_datetime
from longarm.decisions.findings import widened
from longarm.decisions.readers.cell_evidence import CellEvidence, analysis_of
from longarm.experiments.model import Span
from longarm.reports import arms, evidence_warnings, warnings
from longarm.reports.arms import Counts
from longarm.reports.schemas import ArmResult, Caution, Cell, Covers, Report, Segment, Verdict
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import ArmSums
from longarm.reports.verdict import VerdictWriter
from longarm.reports.wording import listed, quoted
from longarm.verdict.findings import Findings
from longarm.verdict.tally import FIRST

_LIKELY = 0.8
"""A cell's leader is mentioned once its chance of being the best is this high."""


class CellReporter:
    def __init__(self, snapshot: Snapshot, now: Instant, asked: Span | None) -> None:
        self._snapshot, self._experiment = snapshot, snapshot.experiment
        sums = snapshot[CellEvidence].sums()
        self._covers = covers = asked and widened(asked, sums.bounds)
        if covers:
            firsts = sums.bounds[:, FIRST]
            sums = sums.where((covers.start <= firsts) & (firsts < covers.end))
        self._analysis = analysis_of(self._experiment, sums, now, is_whole_run=not covers)

    def report(self, by: str | None = None) -> Report:
        analysis, covers, experiment = self._analysis, self._covers, self._experiment
        findings, learned = analysis.findings, analysis.sums.count
        made = learned if covers else experiment.traffic.decisions + experiment.traffic.voided
        forgotten = 0 if covers else experiment.sources.forgotten
        counts = self._counts(findings, analysis.cells.everybody)
        return Report(
            objective=experiment.settings.objective,
            verdict=self._overall_verdict(),
            covers=covers
            and Covers(since=to_datetime(covers.start), until=to_datetime(covers.end)),
            decisions=made,
            learned=learned,
            voided=max(made - learned - forgotten, 0) if self._snapshot.readers else 0,
            forgotten=forgotten,
            pending=0,
            so_far=None if covers else 0,
            expired=0,
            imported=0,
            deferred=0,
            switched=0,
            dropped=0,
            arms=arms.arm_reports(findings, counts, arms.statuses(experiment)),
            leader=_leader(findings),
            lift=None,
            noised=True,
            warnings=[*warnings.of_state(self._snapshot), *self._warnings()],
            segments=None if by is None else self.segments(by),
            cells=list(map(self._cell, analysis.by_cell, range(len(analysis.cells)))),
        )

    def segments(self, key: str) -> list[Segment]:
        analysis, cells = self._analysis, self._analysis.cells
        if key not in cells.declared:
            raise InvalidRequestError(f"by: its `privacy.context` has {quoted(*cells.declared)}")
        parts = analysis.findings.segments[key].values()
        return [
            Segment(
                value=value,
                pooled=False,
                decisions=round(analysis.people[:, group].sum()),
                verdict=self._verdict(findings),
                leader=_leader(findings),
                lift=None,
                arms=self._arms(findings, group),
                metrics={},
            )
            for value, group, findings in zip(
                cells.declared[key], cells.groups_of[key], parts, strict=True
            )
        ]

    def _cell(self, findings: Findings, cell: int) -> Cell:
        return Cell(
            context=dict(self._analysis.cells.contexts[cell]),
            share=self._analysis.shares.shown[cell],
            leader=_leader(findings),
            verdict=self._verdict(findings),
            arms=self._arms(findings, cell),
        )

    def _overall_verdict(self) -> Verdict:
        """A best guess for everybody would mislead without a word on the cells that disagree."""
        verdict, cells = self._verdict(self._analysis.findings), self._analysis.by_cell
        leaders = Counter(
            leader.arm
            for one in cells
            if (leader := one.leader) and one.best_probabilities.get(leader.arm, 0) >= _LIKELY
        )
        if verdict.code != "too_early" or len(leaders) < 2:
            return verdict
        counts = listed([f"{quoted(arm)} in {count}" for arm, count in leaders.most_common()])
        sentence = (
            f"Too early to tell for certain, but the best arm seems to depend on the context. Of "
            f"the {len(cells)} cells, the likely best is {counts}. That is a guess, not a proof."
        )
        return verdict.model_copy(update={"sentence": sentence, "decisions_needed": None})

    def _verdict(self, findings: Findings) -> Verdict:
        return VerdictWriter(
            findings, self._experiment.settings, is_live=not self._covers
        ).verdict()

    def _arms(self, findings: Findings, group: int) -> list[ArmResult]:
        counts = self._counts(findings, group)
        return arms.arm_results(findings, counts, arms.statuses(self._experiment))

    def _counts(self, findings: Findings, group: int) -> dict[str, Counts]:
        analysis, shares = self._analysis, arms.recent_shares(findings)
        found = {arm.name: Counts() for arm in self._experiment.settings.arms}
        people = analysis.people[:, group].sum(axis=0)
        for arm, count, total in zip(
            analysis.sums.arms, people, analysis.totals[group], strict=True
        ):
            # The true mean is within the range, so an estimate outside it is only noise.
            mean = analysis.low + analysis.width * min(max(total / (count or 1), 0), 1)
            sums = ArmSums(round(count), round(count) * mean)
            found[arm] = Counts(sums, sums.count, share=shares.get(arm, 0.0))
        return found

    def _warnings(self) -> Iterator[Caution]:
        findings = self._analysis.findings
        for arm in findings.missing:
            message = (
                f"Fewer reports have {quoted(arm)} than its share of the traffic calls for, so it "
                "cannot be compared fairly. Every decision must send a report, whatever its arm "
                "and its outcome: give `report_after` and `default`."
            )
            yield Caution(code="arm_missing_outcomes", message=message, arm=arm)
        yield from evidence_warnings.of_changes(findings)


def _leader(findings: Findings) -> str | None:
    return findings.leader.arm if findings.leader else None
