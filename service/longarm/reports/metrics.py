"""Each metric's figures and warnings. The methods are the same as for the objective."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from longarm.reports.arms import intervals, percentiles
from longarm.reports.lift import LiftFindings
from longarm.reports.schemas import Caution, Lift, MetricArm, MetricResult
from longarm.reports.totals import ArmSums
from longarm.reports.wording import figures, quoted
from longarm.verdict.estimates import Interval
from longarm.verdict.findings import Findings
from longarm.verdict.leader import compare_with_rivals


@dataclass(frozen=True)
class MetricFindings:
    """The findings on one metric, for a whole experiment or for one segment."""

    name: str
    findings: Findings
    objective: Findings

    @cached_property
    def lifts(self) -> LiftFindings:
        return LiftFindings.of(self.findings)

    @property
    def harm(self) -> Lift | None:
        """The lift, if the learner is proven worse than the holdout in this metric."""
        return self.lifts.lift if self.lifts.direction == -self.findings.table.sign else None

    @cached_property
    def better_than_winner(self) -> tuple[str, Interval] | None:
        """The arm that is furthest ahead of the winner in this metric, and its gap. None unless
        some arm is proven to be ahead."""
        sign, gaps = self.findings.table.sign, self._intervals[1] if self.objective.winner else {}
        ahead = [(arm, gap) for arm, gap in gaps.items() if gap.scaled(sign).low > 0]
        return max(ahead, key=lambda one: abs(one[1].estimate), default=None)

    def result(
        self,
        arms: Iterable[str],
        by_arm: Mapping[str, ArmSums],
        overall: ArmSums,
        sizes: Mapping[str, Mapping[float, int]],
    ) -> MetricResult:
        estimates, gaps = self._intervals
        rows = [
            MetricArm(
                name=name,
                learned=sums.count,
                mean=sums.mean,
                estimate=estimates.get(name),
                gap=gaps.get(name),
                percentiles=percentiles(sizes.get(name, {})),
            )
            for name in dict.fromkeys([*arms, *by_arm])
            for sums in [by_arm.get(name, ArmSums())]
        ]
        return MetricResult(mean=overall.mean, lift=self.lifts.lift, arms=rows)

    def warnings(self, is_limited: bool) -> Iterator[Caution]:
        name = quoted(self.name)
        if lift := self.harm:
            message = (
                f"{name} is proven worse with the learner than in the holdout: "
                f"{_by(lift, lift.per)}."
            )
            if self.lifts.has_reversed:
                message += " That is over the whole run; lately it has reversed."
            yield Caution(code="metric_worse", message=message)
        if (winner := self.objective.winner) and self.better_than_winner:
            rival, gap = self.better_than_winner
            worse = f"{name} is proven worse with {quoted(winner)} than with {quoted(rival)}"
            message = f"{worse}: {_by(gap.scaled(-1), 'decision')}."
            yield Caution(code="metric_worse", message=message, arm=winner)
        advice = "If silence has a value, set the metric's `default`."
        if is_limited:
            advice = "For the limit, each call without a value counts as the arm's mean."
        for arm in sorted(self.findings.missing.keys() - self.objective.missing.keys()):
            message = (
                f"{quoted(arm)} reports {name} less often than the other arms, so there is no "
                f"estimate of this metric for it, and no lift. {advice}"
            )
            yield Caution(code="metric_missing", message=message, arm=arm)

    @cached_property
    def _intervals(self) -> tuple[dict[str, Interval], dict[str, Interval]]:
        findings, overall, leader = self.findings, self.objective.leader, None
        if overall and overall.arm in findings.table.arms:
            leader = compare_with_rivals(
                overall.arm, findings.table, findings.arms, findings.boundary
            )
        return intervals(findings, leader)


def _by(gap: Interval, unit: str) -> str:
    size, near, far = figures(abs(gap.estimate), *sorted((abs(gap.low), abs(gap.high))))
    side = "higher" if gap.estimate > 0 else "lower"
    return f"it is {side} by {size} per {unit} (95% interval {near} to {far})"
