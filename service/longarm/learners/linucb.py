"""LinUCB: ridge regression, played optimistically.

OFUL, from Abbasi-Yadkori, Pál and Szepesvári (2011), "Improved Algorithms for Linear Stochastic
Bandits". It trusts every outcome, which makes it the baseline for Hvt-UCB.

>>> from longarm.learners.base import Arm, Offer, Outcome
>>> from longarm.learners.player import Player
>>> player = Player(LinUcbSettings().build(), seed=b"example")
>>> offer = Offer([Arm("east", [1.0, 0.0]), Arm("north", [0.0, 1.0])])
>>> for _ in range(200):
...     choice = player.choose(offer)
...     _ = player.learn(Outcome(choice, loss=choice.arm.features[0]))
>>> player.choose(Offer([Arm("south-east", [0.8, -0.6]), Arm("west", [-1.0, 0.0])])).arm.name
'west'
"""

import math
from typing import Literal, Self

from pydantic import Field

from longarm.learners.base import State, Treatment
from longarm.learners.ellipsoid import Array, Ellipsoid
from longarm.learners.linear import LinearLearner, LinearSettings

_FAILURE_PROBABILITY = 0.05


class LinUcbSettings(LinearSettings):
    """The usual choice for arms with feature vectors; one outlier can mislead it for long."""

    kind: Literal["linucb"] = "linucb"

    scale: float | None = Field(default=None, ge=1e-15, le=1e15)
    """The standard deviation of the noise, in the outcome's units. Unless given it is 1."""

    def under_noise(self, scale: float, width: float) -> Self:
        larger = max(scale, (self.scale or 0.0) / width)
        return super().under_noise(scale, width).model_copy(update={"scale": larger})

    def build(self) -> "LinUcb":
        return LinUcb(self)


class LinUcb(LinearLearner):
    def __init__(self, settings: LinUcbSettings) -> None:
        super().__init__(settings.exploration)
        self._settings = settings
        self._squared_norms = 0.0

    def radius(self, ellipsoid: Ellipsoid) -> float:
        """√λ S + R √(2 ln(1/δ) + d ln(1 + tL²/(λd))), with λ = 1 and Σ‖x‖² in place of tL²."""
        dimension = ellipsoid.dimension
        log_volume = dimension * math.log1p(self._squared_norms / dimension)
        noise = (self._settings.scale or 1.0) * math.sqrt(
            log_volume - 2 * math.log(_FAILURE_PROBABILITY)
        )
        return (self._settings.max_coefficient_norm or 1.0) + noise

    def _ridge(self, dimension: int) -> float:
        return 1.0

    def _update(
        self, ellipsoid: Ellipsoid, vector: Array, reward: float, scale: float | None
    ) -> Treatment:
        residual = reward - vector.dot(ellipsoid.centre)
        ellipsoid.centre += ellipsoid.absorb(vector) * residual
        self._squared_norms += float(vector.dot(vector))
        return Treatment.USED

    def dump(self) -> State:
        return super().dump() | {"squared_norms": self._squared_norms}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._squared_norms = state["squared_norms"]
