"""Turns predictions into probabilities. Arrays are indexed by offer and arm."""

from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array
from longarm.learners.auto.constants import C


class Prediction(NamedTuple):
    means: Array
    variances: Array
    """The variance of the part of each mean's error that is independent between arms."""
    loadings: Array
    """The weights, along a third axis, of the errors that arms share."""
    noises: Array
    """The variance of a single outcome."""
    probes: Array
    """The share of traffic that an arm keeps after a change, in case it changes back."""
    improvement_ratios: Array
    """The likelihood ratio that the arm has recently improved, or 1."""

    @property
    def errors(self) -> Array:
        errors: Array = np.sqrt(self.variances + np.vecdot(self.loadings, self.loadings))
        return errors


class ExplorationState(NamedTuple):
    outcomes: int
    steadiness: float
    """1 where the same arms compete for every request. It falls to 0 where the context, or a
    changing set of arms, varies the choices without any exploration."""
    explored_share: float
    """The share of the variances that is worth exploring."""
    context_gain: float
    """What the context gains over the best fixed arm, in standard deviations of the noise."""
    does_level_move: bool


def probabilities(prediction: Prediction, exploration_state: ExplorationState) -> Array:
    """Approximates Thompson sampling, but concentrates a little more on the leader.

    An arm's weight falls with the number of standard errors by which it trails the leader. As the
    steadiness falls, the rule comes closer to an upper confidence bound.
    """
    outcomes, steadiness, explored_share, context_gain, does_level_move = exploration_state
    (offers, arms), means = prediction.means.shape, prediction.means
    variances = prediction.variances * explored_share
    steady = C.softness_while_moving if does_level_move else C.softness
    steady *= min(1, C.crowd / arms) ** C.crowd_power
    steady *= min(1, (outcomes + 1) / (C.short_run * arms)) ** C.short_run_power
    softness = steadiness * steady + (1 - steadiness) * C.softness_in_context
    optimism = (1 - steadiness) * C.optimism_in_context / (1 + min(context_gain, 1))
    if arms > C.many_arms:
        # The softness is tiny here, so only optimism gets a promising arm its second pull.
        optimism += steadiness * C.optimism_among_many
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

    # An improvement is seen only if the arm is played, so every arm has a floor. The floor is lower
    # for an arm that is far behind, since only a large improvement would matter.
    gaps = (means - means.min(axis=1, keepdims=True)) ** 2 / prediction.noises
    share = steadiness * C.floor / (1 + outcomes / C.floor_span) ** 0.5
    floors = np.maximum(share / (1 + gaps), C.least_floor) / arms + prediction.probes
    most = steadiness * C.most_raised_floor + (1 - steadiness) * C.most_raised_floor_in_context
    floors = np.minimum(floors * prediction.improvement_ratios, most)
    total = weights.sum(axis=1, keepdims=True)
    shares = np.maximum(weights / total, floors)
    normalised: Array = shares / shares.sum(axis=1, keepdims=True)
    return normalised
