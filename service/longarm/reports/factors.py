"""Builds a verdict for each factor, by treating its levels as arms."""

from collections.abc import Mapping

from longarm.experiments.factors import level_name, levels
from longarm.experiments.settings import ExperimentSettings
from longarm.reports.arms import Counts, arm_reports
from longarm.reports.schemas import FactorReport
from longarm.reports.verdict import VerdictWriter
from longarm.verdict.factors import FactorTable
from longarm.verdict.findings import Findings, VerdictSettings


def factor_reports(
    settings: ExperimentSettings, findings: Findings, counts: Mapping[str, Counts]
) -> dict[str, FactorReport]:
    return {name: _report(name, settings, findings, counts) for name in settings.factors}


def _report(
    name: str, settings: ExperimentSettings, whole: Findings, counts: Mapping[str, Counts]
) -> FactorReport:
    status = {level: one.status for level, one in levels(settings.factors[name]).items()}
    arms: dict[str, list[str]] = {level: [] for level in status}
    for arm in settings.arms:
        assert isinstance(arm.features, Mapping)
        arms[level_name(arm.features[name])].append(arm.name)
    missing = whole.missing
    findings = Findings(
        FactorTable.of(whole.table, arms),
        VerdictSettings(
            {level: one == "active" for level, one in status.items()}, settings.tolerance
        ),
        whole.boundary.shared_by(len(settings.factors)),
        missing={
            level: missing[arm] for level, own in arms.items() for arm in own if arm in missing
        },
    )
    totals = {level: Counts.total([counts[arm] for arm in own]) for level, own in arms.items()}
    return FactorReport(
        verdict=VerdictWriter(findings, settings, factor=name).verdict(),
        leader=findings.leader.arm if findings.leader else None,
        levels=arm_reports(findings, totals, status),
    )
