"""What an experiment has shown so far, in the objective's own units and sign."""

from longarm.common.instants import Instant
from longarm.common.values import Answer
from longarm.experiments.arms import ArmStatus
from longarm.experiments.model import Experiment
from longarm.experiments.settings import Objective
from longarm.reports.totals import ArmResults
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


def report(experiment: Experiment, now: Instant) -> Report:
    traffic, results = experiment.traffic, experiment.learning.results
    arms = _arm_reports(experiment)
    lift = difference_interval(results.learner_units, results.holdout_units)
    estimates = {arm.name: arm.estimate for arm in arms if arm.status == "active"}
    shares = {arm.name: arm.share for arm in arms if arm.status == "active"}
    return Report(
        objective=experiment.settings.objective,
        verdict=judge(experiment.settings, estimates, shares, lift),
        decisions=traffic.decisions + results.imported,
        learned=results.counts.count,
        pending=traffic.pending,
        expired=traffic.expired,
        voided=results.voided,
        forgotten=experiment.forgotten,
        imported=results.imported,
        deferred=traffic.deferred,
        arms=arms,
        lift=lift,
        noised=experiment.settings.privacy is not None,
        warnings=cautions(experiment, now),
    )


def _arm_reports(experiment: Experiment) -> list[ArmReport]:
    traffic, by_arm = experiment.traffic, experiment.learning.results.by_arm
    statuses = {arm.name: arm.status for arm in experiment.settings.arms}
    shares = traffic.recent_shares()
    # A seldom played arm may not have met the rare, large outcomes that the others have.
    spread = pooled_spread([results.weighted for results in by_arm.values()])

    def arm_report(name: str, results: ArmResults) -> ArmReport:
        learned = results.counts.count
        return ArmReport(
            name=name,
            status=statuses.get(name, "active"),
            decisions=traffic.by_arm.get(name, 0) + results.imported,
            learned=learned,
            mean=results.total / learned if learned else None,
            share=shares.get(name, 0.0),
            estimate=mean_interval(results.weighted, spread),
            clipped=results.counts.clipped,
            skipped=results.counts.skipped,
        )

    names = dict.fromkeys([*statuses, *traffic.by_arm])
    return [arm_report(name, by_arm.get(name) or ArmResults()) for name in names]
