"""What spreads the traffic: the learner, its limits, or with `goal: "decide"` the evidence."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from longarm.decisions.findings import Findings
from longarm.decisions.questions import Strategy
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.evidence import Evidence
from longarm.decisions.readers.learning import Learning
from longarm.decisions.readers.segments import Segments
from longarm.experiments.model import Experiment
from longarm.learners.base import Arm
from longarm.statistics.allocation import Allocation

_latest: WeakKeyDictionary[Evidence, Findings] = WeakKeyDictionary()


def strategy(
    experiment: Experiment, learning: Learning, find: Callable[[type[Reader]], Any]
) -> Strategy:
    """`find` loads one of the other readers, or gives None where that cannot be read."""
    settings = experiment.settings
    if plan := learning.plan(settings):
        return Strategy(plan.distributions, plan.among)
    if settings.goal == "decide" and (evidence := find(Evidence)):
        segments = find(Segments) if settings.segments else None
        if allocation := _allocation(experiment, evidence, segments):

            def allocated(arms: Sequence[Arm]) -> Sequence[float]:
                return allocation.probabilities([arm.name for arm in arms])

            return Strategy(
                lambda offers: offers.by_arm_set(allocated),
                lambda offer: lambda at: allocated(offer.only(at).arms),
            )
    return Strategy(learning.policy.distributions, learning.policy.among)


def _allocation(
    experiment: Experiment, evidence: Evidence, segments: Segments | None
) -> Allocation | None:
    """It goes by full blocks of outcomes, so it is worked out once for each."""
    settings, removed = experiment.settings, experiment.state.removed
    findings, closed = _latest.get(evidence), evidence.series().closed
    if not (findings and findings.tally is closed and findings.settings is settings):
        splits = segments.series().closed if segments else {}
        findings = _latest[evidence] = Findings(settings, closed, splits, removed)
    return findings.allocation
