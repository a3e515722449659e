"""Hvt-UCB: Huber regression in one pass, played optimistically.

From Wang, Zhang, Zhao and Zhou (2025), "Heavy-Tailed Linear Bandits: Huber Regression with One-Pass
Update". Each outcome takes one step of mirror descent on its Huber loss, and is then forgotten.

>>> from longarm.learners.base import Arm, Offer, Outcome
>>> from longarm.learners.player import Player
>>> player = Player(HvtUcbSettings(scale=1.0).build(), seed=b"example")
>>> offer = Offer([Arm("east", [1.0, 0.0]), Arm("north", [0.0, 1.0])])
>>> for _ in range(200):
...     choice = player.choose(offer)
...     _ = player.learn(Outcome(choice, loss=choice.arm.features[0]))
>>> player.learn(Outcome(player.choose(offer), loss=1e9)).name
'CLIPPED'
>>> player.choose(offer).arm.name
'north'
"""

import math
from typing import Literal

from pydantic import Field

from longarm.learners.base import State, Treatment
from longarm.learners.ellipsoid import Array, Ellipsoid, norm
from longarm.learners.heavy_tail_settings import HeavyTailSettings
from longarm.learners.hvt_schedule import STEP, HvtSchedule
from longarm.learners.linear import LinearLearner, LinearSettings

# The constants of `practical` tuning, the same for every problem.
_RADIUS = 0.5
_INTERCEPT = 20.0
_FIRST_THRESHOLD = 1.5
_THRESHOLD_GROWTH = 0.1
_SMALLEST_SPREAD = 0.2
_FORGETTING = 4
_SMALLEST_RELATIVE_SCALE = 1e-3

_ALL_BUT_INTERCEPT = slice(-1)


class HvtUcbSettings(LinearSettings, HeavyTailSettings):
    """For arms with feature vectors and heavy-tailed outcomes."""

    kind: Literal["hvt-ucb"] = "hvt-ucb"

    max_feature_norm: float = Field(default=1.0, ge=1e-15, le=1e15)
    """The greatest Euclidean length of an arm's features. A longer vector is refused."""

    def build(self) -> "HvtUcb | PracticalHvtUcb":
        return HvtUcb(self) if self.tuning == "theory" else PracticalHvtUcb(self)


class HvtUcb(LinearLearner):
    """The paper's algorithm."""

    def __init__(self, settings: HvtUcbSettings) -> None:
        super().__init__(settings.exploration, settings.max_feature_norm)
        self._settings = settings
        self._scale = settings.required_scale()
        self._bound = settings.max_coefficient_norm or 1.0

    def radius(self, ellipsoid: Ellipsoid) -> float:
        return self._schedule(ellipsoid).radius(self._learned)

    def _ridge(self, dimension: int) -> float:
        return dimension

    def _update(
        self, ellipsoid: Ellipsoid, vector: Array, reward: float, scale: float | None
    ) -> Treatment:
        schedule = self._schedule(ellipsoid)
        threshold = schedule.threshold(self._learned)
        width = ellipsoid.width(vector)
        # σ_t: an outcome counts for less while the estimate is still vague in its direction.
        normaliser = max(
            self._scale if scale is None else scale,
            schedule.smallest_scale,
            width * math.sqrt(2 * schedule.radius(self._learned - 1) / (threshold * STEP**0.5)),
        )
        # τ_t = τ₀ t^q √(1 + w²)/w, with w = `leverage`.
        leverage = width / (STEP**0.5 * normaliser)
        limit = threshold * math.hypot(1, 1 / leverage) if leverage else math.inf
        residual = (reward - float(vector.dot(ellipsoid.centre))) / normaliser
        clipped = max(-limit, min(residual, limit))
        gain = ellipsoid.absorb(vector / (STEP**0.5 * normaliser))
        ellipsoid.centre += gain * (STEP**0.5 * clipped)
        ellipsoid.project(self._bound)
        return Treatment.USED if clipped == residual else Treatment.CLIPPED

    def _schedule(self, ellipsoid: Ellipsoid) -> HvtSchedule:
        """Past the horizon, or with none, each round is treated as the last."""
        settings = self._settings
        rounds = max(settings.horizon or 1, self._learned)
        return HvtSchedule(
            ellipsoid.dimension, rounds, settings.moment, settings.max_feature_norm, self._bound
        )


class PracticalHvtUcb(LinearLearner):
    """The same one-pass step, of full length, with a threshold and radius that fit the residuals.

    A heavy tail's moment far exceeds the spread that clipping leaves, so sizing either by `scale`
    alone would explore much too long. Clipping skewed noise shifts every arm's mean alike; an
    intercept takes up that shift, which would otherwise bend the coefficients.
    """

    def __init__(self, settings: HvtUcbSettings) -> None:
        # A loose bound on the norm must not turn into a strong prior.
        self._unit = min(settings.max_feature_norm, 1.0)
        super().__init__(settings.exploration, settings.max_feature_norm, [_INTERCEPT * self._unit])
        self._scale = settings.required_scale()
        self._bound = settings.max_coefficient_norm
        self._spread = self._scale
        """The root mean square of recent clipped residuals."""

    def radius(self, ellipsoid: Ellipsoid) -> float:
        noise = _RADIUS * self._spread * math.sqrt(2 * math.log(self._learned + 2))
        return noise + self._unit * (self._bound or norm(ellipsoid.centre[_ALL_BUT_INTERCEPT]))

    def _ridge(self, dimension: int) -> float:
        return self._unit**2

    def _update(
        self, ellipsoid: Ellipsoid, vector: Array, reward: float, scale: float | None
    ) -> Treatment:
        normaliser = 1.0 if scale is None else max(scale / self._scale, _SMALLEST_RELATIVE_SCALE)
        vector = vector / normaliser
        # A residual holds the estimate's own error as well as the noise.
        inflation = math.hypot(1, ellipsoid.width(vector))
        residual = (reward / normaliser - float(vector.dot(ellipsoid.centre))) / inflation
        # The limit grows, so the bias of clipping fades. Its lower bound stops rare rewards from
        # being clipped to nothing.
        multiple = max(_FIRST_THRESHOLD, math.pow(self._learned, _THRESHOLD_GROWTH))
        limit = multiple * max(self._spread, _SMALLEST_SPREAD * self._scale)
        clipped = max(-limit, min(residual, limit))
        ellipsoid.centre += ellipsoid.absorb(vector) * (clipped * inflation)
        ellipsoid.project(self._bound or math.inf, _ALL_BUT_INTERCEPT)
        share = _FORGETTING / (self._learned + 2 * _FORGETTING)
        self._spread = math.sqrt((1 - share) * self._spread**2 + share * clipped**2)
        return Treatment.USED if clipped == residual else Treatment.CLIPPED

    def dump(self) -> State:
        return super().dump() | {"spread": self._spread}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._spread = state["spread"]
