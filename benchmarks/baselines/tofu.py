"""TOFU: least squares in which each past reward is truncated, coordinate by coordinate.

A variant of the algorithm of Shao, Yu, King and Lyu (2018), "Almost Optimal Algorithms for Linear
Stochastic Bandits with Heavy-Tailed Payoffs": its threshold was not checked against that paper.
"""

import math

import numpy as np

from benchmarks.baselines.history import History
from benchmarks.baselines.linear_baseline import LinearBaseline, LinearProblem
from longarm.learners.base import State, Treatment
from longarm.learners.ellipsoid import Array, Ellipsoid


class Tofu(LinearBaseline):
    def __init__(self, problem: LinearProblem) -> None:
        super().__init__(problem)
        self._reward_scale = problem.scale + 1
        """b^(1/p), where b bounds the p-th moment of the whole reward."""
        self._products = History()
        """x · r."""

    def radius(self, ellipsoid: Ellipsoid) -> float:
        """4√d b^(1/p) ln(2dT/δ)^(ε/p) t^q + √λ S."""
        problem, dimension = self._problem, ellipsoid.dimension
        log_confidence = math.log(2 * dimension * problem.horizon / problem.failure_probability)
        noise = self._reward_scale * math.pow(log_confidence, 1 - 1 / problem.moment)
        return 4 * math.sqrt(dimension) * noise * math.pow(self._learned, problem.growth) + 1

    def _update(
        self, ellipsoid: Ellipsoid, vector: Array, reward: float, scale: float | None
    ) -> Treatment:
        problem = self._problem
        log_confidence = math.log(2 * problem.horizon / problem.failure_probability)
        limit = self._reward_scale / math.pow(log_confidence, 1 / problem.moment)
        limit *= math.pow(self._learned, problem.growth)
        ellipsoid.absorb(vector)
        self._products.append(vector * reward)
        axes, basis = np.linalg.eigh(ellipsoid.root.dot(ellipsoid.root.T))
        whitener = (basis * np.sqrt(axes)).dot(basis.T)
        terms = whitener @ self._products.columns
        ellipsoid.centre = whitener.dot(terms.sum(axis=1, where=np.abs(terms) <= limit))
        return Treatment.USED

    def dump(self) -> State:
        return super().dump() | {"products": self._products.columns.copy()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._products = History(state["products"])
