"""Revises the predictions from settled outcomes with the evidence of the cohorts."""

from dataclasses import dataclass, field
from math import copysign, inf

import numpy as np

from longarm.learners.auto.arrays import TINY
from longarm.learners.auto.constants import C
from longarm.learners.auto.exploration import Prediction
from longarm.learners.auto.incomplete.cohorts import Cohorts
from longarm.learners.auto.incomplete.ratios import Ratios
from longarm.learners.offers import Offers
from longarm.learners.outcomes import Revision


@dataclass
class IncompleteOutcomes:
    early: Cohorts = field(default_factory=Cohorts)
    """Feedback on decisions whose windows are open. It is more evidence on the arms' means."""
    gains: Cohorts = field(default_factory=Cohorts)
    """Gains after the window, such as a late order. They are added to the arms' means."""
    losses: Cohorts = field(default_factory=Cohorts)
    """Losses after the window, such as a refund. They are added too."""
    default: float = 0.0
    """The loss of a decision that gets no feedback."""
    pending: int = 0

    @property
    def says_anything(self) -> bool:
        return bool(self.early.ratios or self.gains.ratios or self.losses.ratios)

    def add(self, revision: Revision) -> bool:
        """Returns whether the predictions have changed."""
        if (window := revision.open_window) is None:
            late = self.gains if revision.after < revision.before else self.losses
            return late.add(revision, revision.before, inf)
        if is_changed := self.early.add(revision, window.default, float(window.length)):
            self.default = window.default
        # This follows every revision, so that the order of the feedback does not affect it.
        before, self.pending = self.pending, max(self.pending, revision.choice.offer.pending)
        return is_changed or self.pending != before

    def revised(self, prediction: Prediction | None, offers: Offers, outcomes: int) -> Prediction:
        """`prediction` comes from `outcomes` settled outcomes, or is None if all were equal."""
        if self.early.ratios:
            ratios = self.early.of(offers)
            total = self.early.total
            unit = total / max(self.pending, 1) if outcomes else copysign(1, total)
            prior = prediction or _alike(ratios, self.default, unit)
            prediction = _updated(prior, ratios, self.default, copysign(1, total))
        for late in (one for one in (self.gains, self.losses) if one.ratios):
            ratios, unit = late.of(offers), late.total / max(outcomes, 1)
            part = _updated(_alike(ratios, 0, unit), ratios, 0, copysign(1, unit))
            prediction = _added(prediction, part) if prediction else part
        assert prediction
        return prediction


def _alike(ratios: Ratios, origin: float, unit: float) -> Prediction:
    """Returns a prior under which every arm's mean is about `origin + unit`."""
    ones, scale = np.ones(ratios.means.shape), max(abs(unit), TINY**0.5)
    variances, loadings = (C.typical_gap * scale) ** 2 * ones, np.zeros((*ones.shape, 0))
    return Prediction((origin + unit) * ones, variances, loadings, scale**2 * ones, 0 * ones, ones)


def _updated(prediction: Prediction, ratios: Ratios, origin: float, sign: float) -> Prediction:
    """Combines a prediction with the ratios, weighting each by its precision."""
    priors = prediction.errors**2 + TINY**2
    mean = np.average(prediction.means, axis=1, weights=1 / priors, keepdims=True)
    unit = sign * np.maximum(sign * (mean - origin), np.sqrt(priors.min(axis=1, keepdims=True)))
    noises = ratios.variances * unit**2
    weights = 1 / (priors + noises)
    # The ratios say nothing of the level that the arms share.
    surprises = ratios.means * unit - prediction.means
    surprises -= np.average(surprises, axis=1, weights=weights, keepdims=True)
    kept = noises * weights
    return prediction._replace(
        means=prediction.means + (1 - kept) * surprises,
        variances=prediction.variances * kept + TINY**2,
        loadings=prediction.loadings * np.sqrt(kept)[..., None],
    )


def _added(prediction: Prediction, part: Prediction) -> Prediction:
    return prediction._replace(
        means=prediction.means + part.means, variances=prediction.variances + part.variances
    )
