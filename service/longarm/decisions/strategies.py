"""Picks what sets the arms' probabilities: the learner, its limits, or the verdict's allocation."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import structs

from longarm.common.arrays import Floats
from longarm.decisions.findings import Analysis
from longarm.decisions.questions import Strategy
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.evidence import ArmEvidence
from longarm.decisions.readers.learning import Learning
from longarm.decisions.readers.segments import Segments
from longarm.decisions.readers.waits import Waits
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.auto import AutoSettings
from longarm.learners.base import SubsetDistribution
from longarm.learners.offers import Arm, Offer, Offers
from longarm.learners.policy import Policy
from longarm.verdict.allocation import EVEN, LEARNERS_OWN, Allocation, raised, to_earn

Find = Callable[[type[Reader]], Any]

_MIN_INTERVAL = {"earn": 256, "decide": 32}
_LONGEST_INTERVAL = 8_192
_LOOKS_PER_DOUBLING = 16
"""The allocation is recomputed this many times while the log doubles in length, but at intervals
within the two bounds above, which are counted in entries of the log."""


def readers_behind(settings: ExperimentSettings) -> list[type[Reader]]:
    """The readers that `strategy` may ask for. With the goal `earn`, only `auto` needs any, because
    no other learner spends traffic on a proof."""
    if settings.goal == "earn" and not isinstance(settings.learner, AutoSettings):
        return []
    return [ArmEvidence, Waits, Segments] if settings.segments else [ArmEvidence, Waits]


def strategy(experiment: Experiment, learning: Learning, find: Find) -> Strategy:
    """`find` loads another reader, or returns None if that reader's state cannot be read."""
    if plan := learning.plan(experiment.settings):
        return Strategy(plan.distributions, plan.among, draws_backups=True)
    policy, allocation = learning.policy, _allocation(experiment, find)
    if allocation.floor is None:
        return _allocated(allocation)
    # Where the best arm varies by request, no single winner is worth proving, unless by segment.
    if allocation.floor and (experiment.settings.segments or not policy.learner.chooses_by_request):
        return _raised(policy, allocation)
    return Strategy(policy.distributions, policy.among)


def _allocation(experiment: Experiment, find: Find) -> Allocation:
    """The current allocation. It is stored with the experiment, so a restart changes no choice."""
    settings, state = experiment.settings, experiment.state
    if not (kinds := readers_behind(settings)) or settings.limits():
        return LEARNERS_OWN
    least, position = _MIN_INTERVAL[settings.goal], state.position
    if position < least:
        return EVEN if settings.goal == "decide" else to_earn(None)
    interval = min(
        max((1 << position.bit_length() - 1) // _LOOKS_PER_DOUBLING, least), _LONGEST_INTERVAL
    )
    known = state.allocation
    if (
        known
        and known.rewrites == state.rewrites
        and known.position >= position - position % interval
    ):
        return known
    readers = {kind: find(kind) for kind in kinds}
    if not all(readers.values()):
        return LEARNERS_OWN
    segments = readers.get(Segments) or Segments(experiment)
    now = max(state.last_made_at, state.last_feedback_at or 0)
    findings = Analysis(experiment, readers[ArmEvidence], segments, readers[Waits], now).findings
    found = findings.to_decide() if settings.goal == "decide" else findings.to_earn()
    state.allocation = structs.replace(found, position=position, rewrites=state.rewrites)
    return state.allocation


def _allocated(allocation: Allocation) -> Strategy:
    def probabilities(arms: Sequence[Arm]) -> Floats:
        return allocation.probabilities([arm.name for arm in arms])

    return Strategy(
        lambda offers: offers.by_arm_set(probabilities),
        lambda offer: lambda places: probabilities(offer.only(places).arms).tolist(),
    )


def _raised(policy: Policy, allocation: Allocation) -> Strategy:
    def floors(arms: Sequence[Arm]) -> Floats:
        return allocation.floors([arm.name for arm in arms])

    def distributions(offers: Offers) -> Floats:
        own = policy.distributions(offers)
        return raised(own, offers.by_arm_set(floors)) if len(offers) else own

    def among(offer: Offer) -> SubsetDistribution:
        own = policy.among(offer)
        return lambda places: raised(
            np.array(own(places)), floors(offer.only(places).arms)
        ).tolist()

    return Strategy(distributions, among)
