"""Each metric's figures, by the same methods as the objective's, and what they warn of."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from longarm.decisions.findings import Findings
from longarm.decisions.readers.series import Series
from longarm.reports.arms import intervals, plain_sums
from longarm.reports.lift import LiftFindings
from longarm.reports.schemas import Caution, Lift, MetricArm, MetricResult
from longarm.reports.totals import ArmSums, MetricSums
from longarm.reports.wording import figures, quoted
from longarm.statistics.arm_sums import INVERSE, OFFERED, W
from longarm.statistics.leader import lead_of
from longarm.statistics.lift import DECISIONS, HOLDOUT, OUTCOME
from longarm.statistics.tally import Tally

_TOO_FEW = 4.5
"""Standard deviations."""


@dataclass(frozen=True)
class MetricFindings:
    """Of a whole experiment, or of one segment."""

    name: str
    findings: Findings
    series: Series[Any]
    leader: str | None
    """The objective's."""
    underreported: list[str]

    @classmethod
    def of(cls, name: str, objective: Findings, tally: Tally, series: Series[Any]) -> Self:
        alpha = objective.alpha / len(objective.settings.metrics)
        findings = replace(objective, tally=tally, splits={}, alpha=alpha)
        underreported = _underreported(findings)
        if underreported:
            findings = replace(findings, unreliable={*objective.unreliable, *underreported})
        leader = objective.lead.arm if objective.lead else None
        return cls(name, findings, series, leader, underreported)

    @cached_property
    def lifts(self) -> LiftFindings:
        return LiftFindings.of(self.findings)

    @property
    def harm(self) -> Lift | None:
        """The lift, where it is proven to be on the worse side."""
        lift, sign = self.lifts.lift, self.findings.settings.metrics[self.name].sign
        return lift if lift and sign * lift.low < 0 and sign * lift.high < 0 else None

    def result(self, totals: MetricSums | None = None) -> MetricResult:
        """Without `totals`, an arm's plain mean is of the learner's decisions alone."""
        findings, lead, table = self.findings, None, self.findings.table
        if self.leader is not None and self.leader in table.arms:
            mature = findings.mature(findings.tally.arms)
            lead = lead_of(self.leader, table, findings.arms, mature, findings.alpha)
        estimates, gaps = intervals(findings, lead, self.series)
        plain = totals.by_arm if totals else plain_sums(table, self.series)
        arms = [
            MetricArm(
                name=name,
                learned=sums.count,
                mean=sums.mean,
                estimate=estimates.get(name),
                gap=gaps.get(name),
            )
            for name in dict.fromkeys([*(arm.name for arm in findings.settings.arms), *plain])
            for sums in [plain.get(name, ArmSums())]
        ]
        overall = totals.overall if totals else self._overall(plain)
        return MetricResult(mean=overall.mean, lift=self.lifts.lift, arms=arms)

    def warnings(self) -> Iterator[Caution]:
        if lift := self.harm:
            size, near, far = figures(abs(lift.estimate), *sorted((abs(lift.low), abs(lift.high))))
            message = (
                f"{quoted(self.name)} is proven worse with the learner than in the holdout: it is "
                f"{'higher' if lift.estimate > 0 else 'lower'} by {size} per "
                f"{lift.per} (95% interval {near} to {far})."
            )
            if self.lifts.has_reversed:
                message += " That is over the whole run, and has not held lately."
            yield Caution(code="metric_worse", message=message)
        for arm in self.underreported:
            message = (
                f"{quoted(arm)} reports {quoted(self.name)} less often than the other arms, so it "
                "gets no estimate of that, and no lift is given. If silence has a value, set the "
                "metric's `default`."
            )
            yield Caution(code="metric_missing", message=message, arm=arm)

    def _overall(self, learners: Mapping[str, ArmSums]) -> ArmSums:
        held_out = sum(
            (period.sums.sums[:, HOLDOUT].sum(axis=1) for period in self.findings.tally.groups),
            np.zeros(4),
        )
        count = sum(sums.count for sums in learners.values()) + int(held_out[DECISIONS])
        return ArmSums(count, sum(sums.total for sums in learners.values()) + held_out[OUTCOME])


def _underreported(findings: Findings) -> list[str]:
    """Among the decisions with a value, an arm's weights 1/p add up to its offers, unless whether
    there is a value depends on the arm."""
    offered, inverse, weights = findings.table.own[[OFFERED, INVERSE, W]].sum(axis=1)
    is_short = offered - weights > _TOO_FEW * np.sqrt(np.maximum(inverse - offered, 0)) + 1
    return [arm for arm, short in zip(findings.table.arms, is_short, strict=True) if short]
