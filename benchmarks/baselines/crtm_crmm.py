"""CRTM and CRMM: an online Newton step, on a truncated reward or on the median of repeats.

From Xue, Wang, Wan, Yi and Zhang (2023), "Efficient Algorithms for Generalized Linear Bandits with
Heavy-tailed Rewards". In the formulas l = ln(4T/δ), P_n = d ln(1 + n/(2λd)) and U = LS = 1.
"""

import math

import numpy as np

from benchmarks.baselines.linear_baseline import LinearBaseline, LinearProblem
from benchmarks.baselines.repeating import RepeatingBaseline
from longarm.learners.base import Treatment
from longarm.learners.ellipsoid import Array, Ellipsoid


class Crtm(LinearBaseline):
    def radius(self, ellipsoid: Ellipsoid) -> float:
        """β² = 896 B² l^(2ε/p) T^(2q) P_T + 2λS² + 48U²P_T, which is 224 (l · limit)² and more."""
        noise = 224 * (_log_confidence(self._problem) * self._limit(ellipsoid)) ** 2
        return math.sqrt(noise + 2 + 48 * _log_volume(ellipsoid, self._problem.horizon))

    def _limit(self, ellipsoid: Ellipsoid) -> float:
        """2B l^(−1/p) √P_T T^q, with B = U + ν."""
        problem = self._problem
        size = 2 * (1 + problem.scale) / math.pow(_log_confidence(problem), 1 / problem.moment)
        volume = _log_volume(ellipsoid, problem.horizon)
        return size * math.sqrt(volume) * math.pow(problem.horizon, problem.growth)

    def _update(
        self, ellipsoid: Ellipsoid, vector: Array, reward: float, scale: float | None
    ) -> Treatment:
        truncated = ellipsoid.width(vector) * abs(reward) > self._limit(ellipsoid)
        _newton_step(ellipsoid, vector, 0.0 if truncated else reward)
        return Treatment.SKIPPED if truncated else Treatment.USED


class Crmm(RepeatingBaseline):
    """A median stands for the mean, so the noise is taken to be symmetric."""

    def __init__(self, problem: LinearProblem) -> None:
        super().__init__(problem, repeats=math.ceil(16 * _log_confidence(problem)))

    def radius(self, ellipsoid: Ellipsoid) -> float:
        """β² = 4(4U² + Cρ n^(2q))P_n + λS² + 2ρ²n^(2q), after n epochs."""
        problem = self._problem
        c = problem.scale * math.pow(4, 1 / problem.moment)
        # ρ = 2Cl + 2kν^p C^(−ε), in which ν^p = C^p/4.
        rho = c * (2 * _log_confidence(problem) + self._repeats / 2)
        growth = math.pow(self._epochs, 2 * problem.growth)
        volume = _log_volume(ellipsoid, self._epochs)
        return math.sqrt(4 * (4 + c * rho * growth) * volume + 1 + 2 * rho**2 * growth)

    def _end_epoch(self, ellipsoid: Ellipsoid, vector: Array, rewards: Array) -> None:
        _newton_step(ellipsoid, vector, float(np.median(rewards)))


def _newton_step(ellipsoid: Ellipsoid, vector: Array, reward: float) -> None:
    """V += x xᵀ/2, then θ ← Proj_V(θ + V⁻¹x(y − xᵀθ))."""
    residual = reward - vector.dot(ellipsoid.centre)
    ellipsoid.centre += ellipsoid.absorb(vector / math.sqrt(2)) * (math.sqrt(2) * residual)
    ellipsoid.project(1.0)


def _log_confidence(problem: LinearProblem) -> float:
    return math.log(4 * problem.horizon / problem.failure_probability)


def _log_volume(ellipsoid: Ellipsoid, steps: int) -> float:
    return ellipsoid.dimension * math.log1p(steps / (2 * ellipsoid.dimension))
