"""What the linear learners share: arms are vectors, and the highest upper bound is played."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from longarm.learners.base import (
    LearnerSettings,
    SequentialLearner,
    State,
    SubsetDistribution,
    Treatment,
    UnsuitableError,
)
from longarm.learners.ellipsoid import Array, Ellipsoid
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness

MAX_DIMENSION = 512

# Unit vectors that were rounded to two decimals should pass a bound of 1.
_NORM_SLACK = 1.01
_TIE_TOLERANCE = 1e-12


class LinearSettings(LearnerSettings):
    """For a learner that takes an arm's mean outcome to be its features times some coefficients."""

    deterministic: ClassVar[bool] = True

    exploration: float = Field(default=1.0, gt=0, le=1e6)
    """Multiplies the bonus for uncertainty; below 1 the learner is greedier."""

    max_coefficient_norm: float | None = Field(default=None, ge=1e-15, le=1e15)
    """The most that a feature vector of length 1 can earn or lose on average. Unless given it is
    1, or in `practical` tuning it is estimated."""

    def under_noise(self, scale: float, width: float) -> Self:
        bound = self.max_coefficient_norm and self.max_coefficient_norm / width
        return super().under_noise(scale, width).model_copy(update={"max_coefficient_norm": bound})


class LinearLearner(SequentialLearner):
    """Optimism in a confidence ellipsoid. Subclasses work in rewards, as their papers do."""

    reads_only_arms = True

    def __init__(
        self, exploration: float, max_feature_norm: float = math.inf, suffix: Sequence[float] = ()
    ) -> None:
        """`suffix` is appended to every arm's features."""
        self._suffix = suffix
        self._exploration = exploration
        self._max_feature_norm = max_feature_norm
        self._learned = 0
        self.ellipsoid: Ellipsoid | None = None
        """Made by the first outcome, which shows how long the vectors are."""

    @abstractmethod
    def radius(self, ellipsoid: Ellipsoid) -> float:
        """How far from the estimate, in the V norm, the true coefficients may now lie."""

    @abstractmethod
    def _ridge(self, dimension: int) -> float:
        """λ, in V₀ = λI."""

    @abstractmethod
    def _update(
        self, ellipsoid: Ellipsoid, vector: Array, reward: float, scale: float | None
    ) -> Treatment:
        """Take in one reward, whose noise has this `scale` if that is known."""

    def check(self, arms: Sequence[Arm]) -> None:
        dimension = self.ellipsoid.dimension - len(self._suffix) if self.ellipsoid else None
        for arm in arms:
            vector = _vector_of(arm)
            dimension = dimension or len(vector)
            if len(vector) != dimension:
                raise UnsuitableError(
                    f"arm {arm.name!r} has {len(vector)} features: give it {dimension}, "
                    "like the experiment's other arms"
                )
            if (length := math.hypot(*vector)) > self._max_feature_norm * _NORM_SLACK:
                raise UnsuitableError(
                    f"the features of arm {arm.name!r} have norm {length:.4g}: scale all features "
                    f"down to norm {self._max_feature_norm:g}, or raise the learner's "
                    "`max_feature_norm`"
                )

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        return _to_the_highest(self._upper_bounds(offer))

    def among(self, offer: Offer, randomness: Randomness) -> SubsetDistribution:
        bounds = self._upper_bounds(offer)
        return lambda places: _to_the_highest(bounds[list(places)])

    def expected_losses(self, offer: Offer) -> list[float]:
        vectors = self._vectors(offer.arms)
        ellipsoid = self.ellipsoid or self._prior(vectors.shape[1])
        losses: list[float] = (-vectors @ ellipsoid.centre).tolist()
        return losses

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        try:
            self.check([outcome.choice.arm])
        except UnsuitableError:
            return Treatment.SKIPPED  # it was chosen while the experiment had another learner
        vector = self._vectors([outcome.choice.arm])[0]
        self.ellipsoid = self.ellipsoid or self._prior(len(vector))
        self._learned += 1
        return self._update(self.ellipsoid, vector, -outcome.loss, outcome.scale)

    def dump(self) -> State:
        ellipsoid = self.ellipsoid
        arrays = [ellipsoid.centre.copy(), ellipsoid.root.copy()] if ellipsoid else None
        return {"learned": self._learned, "ellipsoid": arrays}

    def restore(self, state: State) -> None:
        self._learned = state["learned"]
        arrays = state["ellipsoid"]
        self.ellipsoid = Ellipsoid(*(array.copy() for array in arrays)) if arrays else None

    def _upper_bounds(self, offer: Offer) -> Array:
        vectors = self._vectors(offer.arms)
        ellipsoid = self.ellipsoid or self._prior(vectors.shape[1])
        return ellipsoid.upper_bounds(vectors, self._exploration * self.radius(ellipsoid))

    def _vectors(self, arms: Sequence[Arm]) -> Array:
        values: list[float] = []
        for arm in arms:
            values += arm.features  # type: ignore[arg-type]  # `check` let only vectors through
            values += self._suffix
        return np.fromiter(values, np.float64, len(values)).reshape(len(arms), -1)

    def _prior(self, dimension: int) -> Ellipsoid:
        return Ellipsoid.sphere(dimension, self._ridge(dimension))


def _to_the_highest(bounds: Array) -> list[float]:
    highest = bounds[bounds.argmax()]
    tied = bounds >= highest - _TIE_TOLERANCE * abs(highest)
    probabilities: list[float] = (tied / np.count_nonzero(tied)).tolist()
    return probabilities


def _vector_of(arm: Arm) -> Sequence[float]:
    if not arm.features or isinstance(arm.features, Mapping):
        raise UnsuitableError(
            f"arm {arm.name!r} needs `features` as a list of numbers, such as [0.6, 0.8]: this "
            "learner takes neither plain arms nor named features, for which there is `auto`"
        )
    if len(arm.features) > MAX_DIMENSION:
        raise UnsuitableError(
            f"arm {arm.name!r} has {len(arm.features)} features: give it at most {MAX_DIMENSION}"
        )
    return arm.features
