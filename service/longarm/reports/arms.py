"""Each arm's figures."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from longarm.decisions.findings import Findings
from longarm.decisions.readers.evidence import Evidence
from longarm.decisions.readers.learning import Learning, Treated
from longarm.decisions.readers.series import Series
from longarm.experiments.arms import ArmStatus
from longarm.reports.schemas import ArmReport, ArmResult
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import ArmSums, Totals
from longarm.statistics.arm_sums import INVERSE, OFFERED, PLAYED, Y
from longarm.statistics.comparisons import LEAST_SHOWN, Table
from longarm.statistics.intervals import Interval
from longarm.statistics.leader import Lead, recent_period

_LEAST_LATELY = 15


def arm_reports(snapshot: Snapshot, findings: Findings) -> list[ArmReport]:
    traffic, by_arm = snapshot.experiment.traffic, snapshot[Totals].sums.by_arm
    statuses = _statuses(findings)
    estimates, gaps = intervals(findings, findings.lead, snapshot[Evidence].series())
    shares, treated = traffic.recent_shares(), snapshot[Learning].by_arm

    def arm_report(name: str, sums: ArmSums, own: Treated) -> ArmReport:
        return ArmReport(
            name=name,
            status=statuses.get(name, "active"),
            decisions=traffic.by_arm.get(name, 0) + sums.imported,
            learned=sums.count,
            mean=sums.mean,
            share=shares.get(name, 0.0),
            estimate=estimates.get(name),
            gap=gaps.get(name),
            missing=traffic.missing.get(name, 0),
            clipped=own.clipped,
            skipped=own.skipped,
        )

    imported = (name for name, sums in by_arm.items() if sums.imported)
    names = dict.fromkeys([*(a.name for a in findings.settings.arms), *traffic.by_arm, *imported])
    return [arm_report(n, by_arm.get(n, ArmSums()), treated.get(n, Treated())) for n in names]


def segment_arms(findings: Findings, series: Series[Any]) -> list[ArmResult]:
    """Their counts are of the learner's settled decisions."""
    table, statuses = findings.table, _statuses(findings)
    estimates, gaps = intervals(findings, findings.lead, series)
    plain = plain_sums(table, series)
    recent = _by_arm(table, table.own[PLAYED, recent_period(table) :].sum(axis=0))
    all_recent = sum(recent.values()) or 1
    return [
        ArmResult(
            name=name,
            status=statuses.get(name, "active"),
            decisions=sums.count,
            learned=sums.count,
            mean=sums.mean,
            share=recent.get(name, 0) / all_recent,
            estimate=estimates.get(name),
            gap=gaps.get(name),
        )
        for name in dict.fromkeys([*(arm.name for arm in findings.settings.arms), *table.arms])
        for sums in [plain.get(name, ArmSums())]
    ]


def _statuses(findings: Findings) -> dict[str, ArmStatus | Literal["removed"]]:
    configured = {arm.name: arm.status for arm in findings.settings.arms}
    return {**dict.fromkeys(findings.removed, "removed"), **configured}


def plain_sums(table: Table, series: Series[Any]) -> dict[str, ArmSums]:
    counts, totals = table.own[[PLAYED, Y]].sum(axis=1).tolist()
    return {
        arm: ArmSums(int(count), count * series.origin + series.sign * total)
        for arm, count, total in zip(table.arms, counts, totals, strict=True)
    }


def _by_arm(table: Table, values: Iterable[float]) -> dict[str, float]:
    return dict(zip(table.arms, map(float, values), strict=True))


def intervals(
    findings: Findings, lead: Lead | None, series: Series[Any]
) -> tuple[dict[str, Interval], dict[str, Interval]]:
    """The estimates and the gaps. Those of all the arms hold together."""
    periods = findings.tally.arms
    mature = findings.mature(periods)
    table = findings.table if mature == len(periods) else Table(periods[:mature])
    if not table.bounds_gaps:
        return {}, {}
    means, alpha = table.means(), findings.alpha / max(len(table.arms), 2)
    # An arm that was hardly played lately may have changed unseen.
    offered, inverse = table.own[[OFFERED, INVERSE], recent_period(table) :].sum(axis=1)
    is_known = (means.size >= LEAST_SHOWN) & (offered**2 >= _LEAST_LATELY * inverse)
    estimates = {
        arm: means[at].interval(alpha).scaled(series.sign, series.origin)
        for at, arm in enumerate(table.arms)
        if table.bounds_means and is_known[at] and arm not in findings.unreliable
    }
    if lead is None or lead.arm in findings.unreliable:
        return estimates, {}
    return estimates, {
        arm: lead.gaps[at].interval(lead.alphas[at] / len(lead.rivals)).scaled(-series.sign)
        for at, arm in enumerate(lead.rivals)
        if np.isfinite(lead.radii[at]) and arm not in findings.unreliable
    }
