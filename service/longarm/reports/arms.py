"""Each arm's figures."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from longarm.decisions.findings import Findings
from longarm.decisions.readers.blocks import BlockReader
from longarm.decisions.readers.evidence import Evidence
from longarm.decisions.readers.learning import Learning, Treated
from longarm.experiments.traffic import ArmFeedback
from longarm.reports.schemas import ArmReport, ArmResult
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import ArmSums, Totals
from longarm.statistics.arm_sums import INVERSE, OFFERED, PLAYED, Y
from longarm.statistics.comparisons import LEAST_SHOWN, Table
from longarm.statistics.intervals import Interval
from longarm.statistics.leader import recent_period

_LEAST_LATELY = 15


def arm_reports(snapshot: Snapshot, findings: Findings) -> list[ArmReport]:
    traffic, by_arm = snapshot.experiment.traffic, snapshot[Totals].sums.by_arm
    statuses = {arm.name: arm.status for arm in findings.settings.arms}
    estimates, gaps = _intervals(findings, snapshot[Evidence])
    shares, treated = traffic.recent_shares(), snapshot[Learning].by_arm

    def arm_report(name: str, sums: ArmSums, own: Treated) -> ArmReport:
        return ArmReport(
            name=name,
            status=statuses.get(name, "active"),
            decisions=traffic.by_arm.get(name, 0) + sums.imported,
            learned=sums.count,
            mean=sums.total / sums.count if sums.count else None,
            share=shares.get(name, 0.0),
            estimate=estimates.get(name),
            gap=gaps.get(name),
            missing=traffic.feedback_by_arm.get(name, ArmFeedback()).missing,
            clipped=own.clipped,
            skipped=own.skipped,
        )

    names = dict.fromkeys([*statuses, *traffic.by_arm])
    return [arm_report(n, by_arm.get(n, ArmSums()), treated.get(n, Treated())) for n in names]


def segment_arms(findings: Findings, reader: BlockReader[Any]) -> list[ArmResult]:
    """Their counts are of the learner's settled decisions."""
    table, statuses = findings.table, {arm.name: arm.status for arm in findings.settings.arms}
    estimates, gaps = _intervals(findings, reader)
    counts, totals = (_by_arm(table, table.own[kind].sum(axis=0)) for kind in (PLAYED, Y))
    recent = _by_arm(table, table.own[PLAYED, recent_period(table) :].sum(axis=0))
    origin, all_recent = reader.shared.origin or 0.0, sum(recent.values()) or 1
    return [
        ArmResult(
            name=name,
            status=statuses.get(name, "active"),
            decisions=count,
            learned=count,
            mean=origin + reader.sign * totals[name] / count if count else None,
            share=recent.get(name, 0) / all_recent,
            estimate=estimates.get(name),
            gap=gaps.get(name),
        )
        for name in dict.fromkeys([*statuses, *table.arms])
        for count in [int(counts.get(name, 0))]
    ]


def _by_arm(table: Table, values: Iterable[float]) -> dict[str, float]:
    return dict(zip(table.arms, map(float, values), strict=True))


def _intervals(
    findings: Findings, reader: BlockReader[Any]
) -> tuple[dict[str, Interval], dict[str, Interval]]:
    """The estimates and the gaps. Those of all the arms hold together."""
    periods, lead = findings.tally.arms, findings.lead
    mature = findings.mature(periods)
    table = findings.table if mature == len(periods) else Table(periods[:mature])
    if not table.bounds_gaps:
        return {}, {}
    means, alpha = table.means(), findings.alpha / max(len(table.arms), 2)
    # An arm that was hardly played lately may have changed unseen.
    offered, inverse = table.own[[OFFERED, INVERSE], recent_period(table) :].sum(axis=1)
    is_known = (means.size >= LEAST_SHOWN) & (offered**2 >= _LEAST_LATELY * inverse)
    estimates = {
        arm: means[at].interval(alpha).scaled(reader.sign, reader.shared.origin or 0.0)
        for at, arm in enumerate(table.arms)
        if table.bounds_means and is_known[at] and arm not in findings.unreliable
    }
    if lead is None or lead.arm in findings.unreliable:
        return estimates, {}
    return estimates, {
        arm: lead.gaps[at].interval(lead.alphas[at] / len(lead.rivals)).scaled(-reader.sign)
        for at, arm in enumerate(lead.rivals)
        if np.isfinite(lead.radii[at]) and arm not in findings.unreliable
    }
