"""Asks a model for its predictions of the arms in some offers."""

from collections.abc import Sequence

import numpy as np

from longarm.learners.auto.arrays import TINY, Array
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.features import read_arm
from longarm.learners.auto.exploration import ExplorationState, Prediction
from longarm.learners.auto.model import LossModel
from longarm.learners.offers import Arm, Offers


def exploration_state_of(model: LossModel) -> ExplorationState:
    gain = model.context.gain
    repeats = model.arms.repeat_rate if model.context.is_trusted else 1.0
    steadiness = repeats * (1 - model.context_decides)
    explored_share = max(repeats, C.least_explored_variance)
    return ExplorationState(
        model.outcomes, steadiness, explored_share, gain, bool(model.level.width)
    )


def predict(model: LossModel, offers: Offers) -> Prediction:
    """All the offers must have the same number of arms."""
    beliefs, index, (sets, numbers) = model.beliefs, model.arms.index, offers.arm_sets()
    rows = np.array([[index.get(arm.name, -1) for arm in arms] for arms in sets])[numbers]
    steadiness = exploration_state_of(model).steadiness
    means, loadings = beliefs.means[rows], beliefs.loadings[rows]
    variances = beliefs.variances[rows] + steadiness**2 * beliefs.unseen[rows] + TINY**2
    if model.context.is_trusted:
        effects, effect_variances, is_pooled = model.context.of_offers(offers, sets, numbers)
        # An arm in the pooled group may respond to the context in a way of its own.
        unknown = (model.arms.repeat_rate - steadiness) * model.context.dense.evidence.spread**2
        means += effects
        variances += effect_variances + is_pooled * unknown / (beliefs.pulls[rows] + 1)
    elif loadings.size and (is_new := rows < 0).any():
        new = [sets[numbers[offer]][place] for offer, place in np.argwhere(is_new).tolist()]
        means[is_new], variances[is_new], loadings[is_new] = _by_features(model, new)
    figures = beliefs.noises, beliefs.probes, beliefs.promises
    means += model.origin + model.level.usual
    return Prediction(means, variances, loadings, *(figure[rows] for figure in figures))


def _by_features(model: LossModel, arms: Sequence[Arm]) -> tuple[Array, float, Array]:
    """Predicts arms that were never played: their means, variance and loadings."""
    columns = model.arms.design.columns([arm.read_by(read_arm).row for arm in arms])
    terms, means = np.column_stack([np.ones(len(arms)), columns])[:, None], model.means
    return (terms @ means.coefficients)[:, 0], means.unplayed, (terms @ means.root)[:, 0]
