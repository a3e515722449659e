"""What an experiment has shown so far, in the objective's own units and sign."""

from longarm.common.instants import Instant
from longarm.common.values import Answer
from longarm.decisions.readers.learning import Learning, Treated
from longarm.experiments.arms import ArmStatus
from longarm.experiments.settings import Objective
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import ArmSums, Totals
from longarm.reports.verdict import Verdict, judge
from longarm.reports.warnings import Caution, cautions
from longarm.statistics.intervals import Interval, difference_interval, mean_interval, pooled_spread


class ArmReport(Answer):
    name: str
    status: ArmStatus
    decisions: int
    learned: int
    mean: float | None
    """The plain mean of its outcomes."""
    share: float
    """Its share of the learner's last 500 to 1,000 decisions."""
    estimate: Interval | None
    """Its mean, weighted to undo the learner's choosing, with a 95% interval."""
    clipped: int
    skipped: int
    """Outcomes that the learner cut down or passed over. They count in full in the report."""


class Report(Answer):
    objective: Objective
    verdict: Verdict
    decisions: int
    """The sum of `learned`, `pending`, `expired`, `voided` and `forgotten`."""
    learned: int
    """Settled outcomes, those that were clipped, skipped or imported too."""
    pending: int
    expired: int
    voided: int
    forgotten: int
    """Settled, but deleted by retention before the latest rebuild could learn them again."""
    imported: int
    deferred: int
    """Waiting to be activated, and not yet counted as decisions."""
    arms: list[ArmReport]
    lift: Interval | None
    """The learner's mean outcome minus the holdout's. Its 95% interval may be read at any time."""
    noised: bool
    """The experiment is private, so every figure is an estimate from noised reports."""
    warnings: list[Caution]


def report(snapshot: Snapshot, now: Instant) -> Report:
    experiment, sums = snapshot.experiment, snapshot[Totals].sums
    traffic, forgotten = experiment.traffic, experiment.sources.forgotten
    arms = _arm_reports(snapshot)
    left_out = traffic.settled - forgotten - (sums.count - sums.imported)
    lift = difference_interval(sums.learner_units, sums.holdout_units)
    estimates = {arm.name: arm.estimate for arm in arms if arm.status == "active"}
    shares = {arm.name: arm.share for arm in arms if arm.status == "active"}
    return Report(
        objective=experiment.settings.objective,
        verdict=judge(experiment.settings, estimates, shares, lift),
        decisions=traffic.decisions + sums.imported,
        learned=sums.count,
        pending=traffic.pending,
        expired=traffic.expired,
        voided=left_out if Totals in snapshot.readers else 0,
        forgotten=forgotten,
        imported=sums.imported,
        deferred=traffic.deferred,
        arms=arms,
        lift=lift,
        noised=experiment.settings.privacy is not None,
        warnings=cautions(snapshot, now),
    )


def _arm_reports(snapshot: Snapshot) -> list[ArmReport]:
    experiment, by_arm = snapshot.experiment, snapshot[Totals].sums.by_arm
    traffic, treated = experiment.traffic, snapshot[Learning].by_arm
    statuses = {arm.name: arm.status for arm in experiment.settings.arms}
    shares = traffic.recent_shares()
    # A seldom played arm may not have met the rare, large outcomes that the others have.
    spread = pooled_spread([sums.weighted for sums in by_arm.values()])

    def arm_report(name: str, sums: ArmSums) -> ArmReport:
        learned = sums.count
        return ArmReport(
            name=name,
            status=statuses.get(name, "active"),
            decisions=traffic.by_arm.get(name, 0) + sums.imported,
            learned=learned,
            mean=sums.total / learned if learned else None,
            share=shares.get(name, 0.0),
            estimate=mean_interval(sums.weighted, spread),
            clipped=treated.get(name, Treated()).clipped,
            skipped=treated.get(name, Treated()).skipped,
        )

    names = dict.fromkeys([*statuses, *traffic.by_arm])
    return [arm_report(name, by_arm.get(name) or ArmSums()) for name in names]
