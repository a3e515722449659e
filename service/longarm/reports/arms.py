"""The figures of each arm, and of each level of a factor."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from longarm.experiments.arms import ArmStatus
from longarm.experiments.model import Experiment
from longarm.reports.schemas import ArmReport, ArmResult, Percentile
from longarm.reports.totals import ArmSums
from longarm.verdict import histogram
from longarm.verdict.estimates import Interval
from longarm.verdict.findings import Findings
from longarm.verdict.leader import LeaderComparison
from longarm.verdict.sums import PLAYED, Y
from longarm.verdict.tally import COUNT, TOTAL, UNSAMPLED, Tally

Status = ArmStatus | Literal["removed"]

_PERCENTILES: tuple[Percentile, ...] = "50", "95", "99"


@dataclass
class Counts:
    """The figures of one arm that are counted rather than estimated."""

    sums: ArmSums = field(default_factory=ArmSums)
    decisions: int = 0
    missing: int = 0
    share: float = 0.0
    clipped: int = 0
    skipped: int = 0
    sizes: Mapping[float, int] = field(default_factory=dict)
    so_far: float | None = None

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        sums = ArmSums(sum(one.sums.count for one in parts), sum(one.sums.total for one in parts))
        sums.unsampled = sum(one.sums.unsampled for one in parts)
        sizes: Counter[float] = Counter()
        for one in parts:
            sizes.update(one.sizes)
        names = "decisions", "missing", "share", "clipped", "skipped"
        total = cls(sums, sizes=sizes, **{n: sum(getattr(one, n) for one in parts) for n in names})
        if known := [one.so_far for one in parts if one.so_far is not None]:
            total.so_far = sum(known)
        return total


def statuses(experiment: Experiment) -> dict[str, Status]:
    configured = {arm.name: arm.status for arm in experiment.settings.arms}
    return {**dict.fromkeys(experiment.state.removed, "removed"), **configured}


def arm_reports(
    findings: Findings, counts: Mapping[str, Counts], status: Mapping[str, Status]
) -> list[ArmReport]:
    return [
        ArmReport(
            **dict(result),
            missing=own.missing,
            so_far=own.so_far,
            clipped=own.clipped,
            skipped=own.skipped,
            percentiles=percentiles(own.sizes),
        )
        for result, own in zip(arm_results(findings, counts, status), counts.values(), strict=True)
    ]


def arm_results(
    findings: Findings, counts: Mapping[str, Counts], status: Mapping[str, Status]
) -> list[ArmResult]:
    estimates, gaps = intervals(findings, findings.leader)
    best_probabilities = _best_probabilities(
        findings, [arm for arm in counts if status.get(arm, "active") == "active"]
    )
    return [
        ArmResult(
            name=arm,
            status=status.get(arm, "active"),
            decisions=own.decisions,
            learned=own.sums.count,
            mean=own.sums.mean,
            share=own.share,
            estimate=estimates.get(arm),
            gap=gaps.get(arm),
            chance_best=best_probabilities.get(arm, 0.0),
        )
        for arm, own in counts.items()
    ]


def intervals(
    findings: Findings, leader: LeaderComparison | None
) -> tuple[dict[str, Interval], dict[str, Interval]]:
    """The intervals of the arms' means and of their gaps to `leader`, in the outcome's own sign.
    Each set of intervals holds for all the arms together."""
    table, missing = findings.table, findings.missing
    means = table.means(findings.boundary.shared_by(max(len(table.arms), 2)))
    gaps = leader.intervals() if leader and leader.arm not in missing else {}
    return (
        {arm: mean for arm, mean in means.items() if arm not in missing},
        {arm: gap.scaled(-table.sign) for arm, gap in gaps.items() if arm not in missing},
    )


def percentiles(sizes: Mapping[float, int]) -> dict[Percentile, float] | None:
    found = histogram.percentiles(sizes, list(map(int, _PERCENTILES)))
    return dict(zip(_PERCENTILES, found, strict=True)) if found else None


def learners_sums(tally: Tally, origin: float) -> dict[str, ArmSums]:
    """Each arm's count and total over the decisions that the learner drew."""
    counts, totals = tally.own[:, [PLAYED, Y]].sum(axis=0)
    return _by_arm(tally, counts, totals + counts * origin)


def all_sums(tally: Tally) -> dict[str, ArmSums]:
    """Each arm's count and total over all its decisions, including the holdout's."""
    found = _by_arm(tally, *tally.plain[:, [COUNT, TOTAL]].sum(axis=0))
    for arm, more in zip(tally.arms, tally.plain[:, UNSAMPLED].sum(axis=0).tolist(), strict=True):
        found[arm].unsampled = more
    return found


def recent_shares(findings: Findings) -> dict[str, float]:
    table = findings.table
    counts = table.own[PLAYED, table.recent :].sum(axis=0)
    return dict(zip(table.arms, (counts / (counts.sum() or 1)).tolist(), strict=True))


def _by_arm(tally: Tally, counts: Iterable[float], totals: Iterable[float]) -> dict[str, ArmSums]:
    rows = zip(tally.arms, counts, totals, strict=True)
    return {arm: ArmSums(round(count), float(total)) for arm, count, total in rows}


def _best_probabilities(findings: Findings, active: Sequence[str]) -> dict[str, float]:
    """Each active arm's probability of being the best, scaled so that they add up to 1."""
    known = findings.best_probabilities
    found = {arm: known[arm] for arm in active if arm in known}
    if not (total := sum(found.values())):
        return {arm: 1 / len(active) for arm in active}
    return {arm: probability / total for arm, probability in found.items()}
