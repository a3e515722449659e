"""From beliefs to probabilities. Each array has a row for an offer, and a column for an arm."""

from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array
from longarm.learners.auto.constants import C


class Prediction(NamedTuple):
    means: Array
    variances: Array
    """As far as the arms' errors are independent."""
    loadings: Array
    """Of the errors that they share, along a third axis."""
    noises: Array
    probes: Array
    improvement_ratios: Array

    @property
    def errors(self) -> Array:
        errors: Array = np.sqrt(self.variances + np.vecdot(self.loadings, self.loadings))
        return errors


class ExplorationState(NamedTuple):
    outcomes: int
    steadiness: float
    """1 where the same arms compete for every request, and 0 where the context or a change of the
    arms varies the picks by itself."""
    doubt: float
    """The share of the variances that is worth exploring."""
    context_gain: float
    """In deviations of the noise."""
    does_level_move: bool


def probabilities(prediction: Prediction, exploration_state: ExplorationState) -> Array:
    """A sharpened form of Thompson's rule: an arm's weight falls with how many standard errors it
    trails the leader. Where the picks vary by themselves, it is more like a confidence bound.
    """
    outcomes, steadiness, doubt, context_gain, does_level_move = exploration_state
    (offers, arms), means = prediction.means.shape, prediction.means
    variances = prediction.variances * doubt
    steady = C.softness_while_moving if does_level_move else C.softness
    steady *= min(1, C.crowd / arms) ** C.crowd_power
    steady *= min(1, (outcomes + 1) / (C.short_run * arms)) ** C.short_run_power
    softness = steadiness * steady + (1 - steadiness) * C.softness_in_context
    optimism = (1 - steadiness) * C.optimism_in_context / (1 + min(context_gain, 1))
    optimistic = means - optimism * np.sqrt(variances)
    leaders = np.arange(offers)[:, None], optimistic.argmin(axis=1, keepdims=True)
    theirs = variances[leaders]
    gap_variances = (
        variances + steadiness * theirs + (1 - steadiness) * np.minimum(variances, theirs)
    )
    if prediction.loadings.size:
        apart = prediction.loadings - prediction.loadings[leaders]
        gap_variances += np.vecdot(apart, apart)
    behind = (optimistic - optimistic[leaders]) / (softness * np.sqrt(gap_variances))
    weights = np.exp(np.minimum(behind, 30) ** 2 / -2)

    # A change in an arm is seen only if it is played, and a large gap needs a large change.
    gaps = (means - means.min(axis=1, keepdims=True)) ** 2 / prediction.noises
    share = steadiness * C.floor / (1 + outcomes / C.floor_span) ** 0.5
    floors = np.maximum(share / (1 + gaps), C.least_floor) / arms + prediction.probes
    most = steadiness * C.most_raised_floor + (1 - steadiness) * C.most_raised_floor_in_context
    floors = np.minimum(floors * prediction.improvement_ratios, most)
    total = weights.sum(axis=1, keepdims=True)
    shares = np.maximum(weights / total, floors)
    normalised: Array = shares / shares.sum(axis=1, keepdims=True)
    return normalised
