"""Making the table that all of an experiment's devices get."""

import numpy as np

from longarm.common.errors import NotLocalError, UnreadableStateError
from longarm.common.instants import Instant
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.cell_evidence import CellEvidence, analysis_of
from longarm.experiments.model import Experiment
from longarm.learners.randomness import Randomness
from longarm.local_decisions.private.schemas import PrivatePolicy
from longarm.local_decisions.private.versions import version_of
from longarm.private_context.allocation import next_probabilities
from longarm.private_context.arm_table import ArmTable
from longarm.private_context.subset_selection import SubsetSelection
from longarm.private_context.sums import CellSums

_REPORTS_AT_ONE_HALF = 100
"""The outcomes' mean is taken to be ½ until there are many more reports than this."""


def check_has_private_context(experiment: Experiment) -> None:
    if not experiment.settings.has_private_context:
        raise NotLocalError(f"{experiment.name!r} has no `privacy.context`")


def make_private_policy(
    experiment: Experiment, evidence: Reader | None, now: Instant
) -> PrivatePolicy:
    if not isinstance(evidence, CellEvidence):
        raise UnreadableStateError(
            f"what {experiment.name!r} has learned cannot be read; rebuild it from its log"
        )
    settings, table = experiment.settings, next_table(experiment, evidence.sums(), now)
    privacy = settings.privacy
    assert privacy
    return PrivatePolicy(
        version=version_of(experiment, table, now),
        privacy=privacy,
        keys=list(privacy.context or ()),
        objective=settings.objective,
        window_seconds=settings.feedback.window_seconds,
        arms=list(table.arms),
        payloads=[experiment.catalog.payloads[arm] for arm in table.arms],
        weights=table.weights,
        subset_size=SubsetSelection(privacy.epsilon, privacy.cells, len(table.arms)).size,
    )


def next_table(experiment: Experiment, sums: CellSums, now: Instant) -> ArmTable:
    settings, analysis = experiment.settings, analysis_of(experiment, sums, now)
    assert settings.privacy
    if settings.paused_on is None:
        arms = tuple(arm.name for arm in experiment.catalog.active.arms)
        # Every table goes by the same draws, so that it changes only with the evidence.
        generator = Randomness(experiment.seed, "private table", 0).generator()
        learned = next_probabilities(analysis, arms, settings.goal == "decide", generator)
        probabilities = (1 - settings.floor()) * learned + settings.floor() / len(arms)
    else:
        arms, probabilities = (settings.paused_on,), np.ones((len(analysis.cells), 1))
    total = analysis.totals[analysis.cells.everybody].sum() + _REPORTS_AT_ONE_HALF / 2
    mean = float(np.clip(total / (sums.count + _REPORTS_AT_ONE_HALF), 0, 1))
    mechanism = SubsetSelection(settings.privacy.epsilon, *probabilities.shape)
    return ArmTable.of(arms, probabilities, mechanism.best_centre(mean))
