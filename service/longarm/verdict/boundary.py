"""How many standard errors it takes to make a claim, however often the report is read.

While the evidence grows by a factor of e, chance carries an estimate past z standard errors with a
probability of about z·φ(z). If it is checked only at steps of δ on that scale, this shrinks by
exp(−0.583·z·√δ) (Siegmund, "Sequential Analysis", 1985). The boundary is the z that spends the
chance of error at a set rate: fastest at the sizes where real experiments end, and ever more slowly
on both sides, so that it never runs out.

With a planned end, most of that chance goes to a constant bound on the sum of the outcomes up to
then, as in O'Brien and Fleming's test.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from longarm.verdict.estimates import Estimate, Floats

ALPHA = 0.05

_USUAL_EVENTS = 800
"""In each arm. A lift of 30% shows after about 200 purchases, and one of 3% after 20,000."""
_SPREAD = 2.2
"""Of the spending about that size, in powers of e. It has the shape of Student's t₃."""
_OVERSHOOT = 0.583
_LONGEST_STEP = 0.15
_PLANNED_SHARE = 0.9
_USUAL_STEP = 0.045
_LUCKY_CHECKS = 0.3
"""Standard errors that a typical run gains by being checked many times."""


@dataclass(frozen=True, slots=True)
class Boundary:
    alpha: float = ALPHA
    """The chance that an estimate ever passes it by luck, on either side."""
    planned: int | None = None

    def shared_by(self, claims: float) -> Self:
        return replace(self, alpha=self.alpha / max(claims, 1))

    def radius(self, estimate: Estimate) -> Floats:
        """Of an interval that may be read at any moment."""
        return estimate.margin(self.at_any_moment(estimate.events))

    def at_any_moment(self, events: Floats) -> Floats:
        return _open_ended(events, 0.0, self.alpha)

    @property
    def at_the_planned_end(self) -> float:
        """By Lévy's inequality, a sum passes a bound at most twice as often as it ends past it."""
        return NormalDist().inv_cdf(1 - _PLANNED_SHARE * self.alpha / 4)

    def growth_needed(
        self, now: Estimate, targets: Floats, decisions: float, more: float = 0.0
    ) -> Floats:
        """By what factor the evidence must grow for half of all runs to show gaps of this size,
        with `more` standard errors to spare."""
        growth = np.ones_like(targets)
        for _ in range(12):
            z = self.at_a_check(now.events * growth, _USUAL_STEP, decisions * growth)
            # The margin is a/√n + b/n, which is a quadratic in 1/√n.
            a, b = (z + more - _LUCKY_CHECKS) * now.error, (z * z - 1) / 6 * now.skew
            growth = np.sqrt(growth) * (a + np.sqrt(a * a + 4 * b * targets)) / (2 * targets)
            growth = np.maximum(growth, 1e-9)
        return growth

    def at_a_check(self, events: Floats, step: Floats | float, decisions: Floats) -> Floats:
        """After so many decisions. `step` is the share of the evidence that is new since the
        check before."""
        step = np.clip(step, 0, _LONGEST_STEP)
        if self.planned is None:
            return _open_ended(events, step, self.alpha)
        progress = decisions / self.planned
        planned = self.at_the_planned_end / np.sqrt(progress) - _OVERSHOOT * np.sqrt(step)
        otherwise = _open_ended(events, step, (1 - _PLANNED_SHARE) * self.alpha)
        return np.where(progress <= 1, np.minimum(planned, otherwise), otherwise)


def _open_ended(events: Floats, step: Floats | float, alpha: float) -> Floats:
    distance = np.log(np.maximum(events, 1e-3) / _USUAL_EVENTS) / _SPREAD
    rate = alpha * 2 / (math.pi * math.sqrt(3) * _SPREAD) / (1 + distance**2 / 3) ** 2
    fixed, slope = -np.log(math.sqrt(2 * math.pi) * rate), _OVERSHOOT * np.sqrt(step)
    z: Floats = np.sqrt(2 * fixed)
    for _ in range(3):
        z = np.sqrt(2 * (fixed + np.log(z) - slope * z))
    return z
