"""How many standard errors a claim needs, so that the report may be read any number of times.

While the evidence grows by a factor of e, noise carries an estimate past z standard errors with a
probability of about z·φ(z). If the estimate is checked only at steps of δ on that logarithmic
scale, the probability shrinks by exp(−0.583·z·√δ) (Siegmund, "Sequential Analysis", 1985). The
boundary is the z that spends the error probability α at a chosen rate. That rate is highest at the
sizes where real experiments end, and falls off on both sides so that α never runs out.

With a planned end, most of α goes to a constant bound on the sum of the outcomes up to that end, as
in O'Brien and Fleming's test.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from longarm.common.arrays import Floats
from longarm.verdict.estimates import Estimate

ALPHA = 0.05

_USUAL_EVENTS = 800
"""α is spent fastest around this many events in each arm. A lift of 30% shows after about 200
purchases, and a lift of 3% after about 20,000."""
_SPENDING_WIDTH = 2.2
"""The width of the spending curve on the log scale. The curve is Student's t₃ density."""
_OVERSHOOT = 0.583
"""Siegmund's correction for a process that is checked at discrete steps."""
_LONGEST_STEP = 0.15
_PLANNED_SHARE = 0.9
"""The share of α that is spent up to a planned end."""
_USUAL_STEP = 0.045
"""The share of the evidence that is typically new at a check. Forecasts of traffic assume it."""
_GAIN_FROM_CHECKS = 0.3
"""In standard errors: how much sooner a typical run crosses because it is checked many times."""


@dataclass(frozen=True, slots=True)
class Boundary:
    alpha: float = ALPHA
    """The probability that noise alone ever carries an estimate past the boundary, either way."""
    planned: int | None = None
    """The number of decisions after which the experiment is planned to end, if there is one."""

    def shared_by(self, claims: float) -> Self:
        """The boundary for each of several claims that must hold together (Bonferroni)."""
        return replace(self, alpha=self.alpha / max(claims, 1))

    def radius(self, estimate: Estimate) -> Floats:
        """The half-width of an interval that may be read at any moment."""
        return estimate.margin(self.at_any_moment(estimate.events))

    def at_any_moment(self, events: Floats) -> Floats:
        return _open_ended(events, 0.0, self.alpha)

    @property
    def at_the_planned_end(self) -> float:
        """The z needed at the planned end. By Lévy's inequality, a sum crosses a bound on the way
        at most twice as often as it ends beyond the bound."""
        return NormalDist().inv_cdf(1 - _PLANNED_SHARE * self.alpha / 4)

    def growth_needed(
        self, now: Estimate, targets: Floats, decisions: float, more: float = 0.0
    ) -> Floats:
        """The factor by which the evidence must grow for half of all runs to prove gaps of the size
        `targets`, with `more` standard errors to spare."""
        growth = np.ones_like(targets)
        for _ in range(12):
            z = self.at_a_check(now.events * growth, _USUAL_STEP, decisions * growth)
            # The margin is a/√n + b/n, which is a quadratic in 1/√n.
            a, b = (z + more - _GAIN_FROM_CHECKS) * now.error, (z * z - 1) / 6 * now.skew
            growth = np.sqrt(growth) * (a + np.sqrt(a * a + 4 * b * targets)) / (2 * targets)
            growth = np.maximum(growth, 1e-9)
        return growth

    def at_a_check(self, events: Floats, step: Floats | float, decisions: Floats) -> Floats:
        """The z needed at a check after `decisions` decisions. `step` is the share of the evidence
        that is new since the previous check."""
        step = np.clip(step, 0, _LONGEST_STEP)
        if self.planned is None:
            return _open_ended(events, step, self.alpha)
        progress = decisions / self.planned
        planned = self.at_the_planned_end / np.sqrt(progress) - _OVERSHOOT * np.sqrt(step)
        otherwise = _open_ended(events, step, (1 - _PLANNED_SHARE) * self.alpha)
        return np.where(progress <= 1, np.minimum(planned, otherwise), otherwise)


def _open_ended(events: Floats, step: Floats | float, alpha: float) -> Floats:
    """Solve z·φ(z)·exp(−0.583·z·√step) = the spending rate, by fixed-point iteration."""
    distance = np.log(np.maximum(events, 1e-3) / _USUAL_EVENTS) / _SPENDING_WIDTH
    rate = alpha * 2 / (math.pi * math.sqrt(3) * _SPENDING_WIDTH) / (1 + distance**2 / 3) ** 2
    fixed, slope = -np.log(math.sqrt(2 * math.pi) * rate), _OVERSHOOT * np.sqrt(step)
    z: Floats = np.sqrt(2 * fixed)
    for _ in range(3):
        z = np.sqrt(2 * (fixed + np.log(z) - slope * z))
    return z
