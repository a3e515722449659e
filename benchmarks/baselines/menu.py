"""MENU: a ridge estimate for each repeat, of which the most central one is trusted.

From Shao, Yu, King and Lyu (2018), "Almost Optimal Algorithms for Linear Stochastic Bandits with
Heavy-Tailed Payoffs".
"""

import math

import numpy as np
from scipy.spatial.distance import pdist, squareform

from benchmarks.baselines.linear_baseline import LinearProblem
from benchmarks.baselines.repeating import RepeatingBaseline
from longarm.learners.base import State
from longarm.learners.ellipsoid import Array, Ellipsoid


class Menu(RepeatingBaseline):
    def __init__(self, problem: LinearProblem) -> None:
        repeats = math.ceil(24 * math.log(math.e * problem.horizon / problem.failure_probability))
        super().__init__(problem, repeats)
        self._sums = np.zeros((repeats, 1))
        """Σ r x, a row a repeat. It widens to the vectors' length at the first epoch."""

    def radius(self, ellipsoid: Ellipsoid) -> float:
        """3((9dν^p)^(1/p) n^q + √λ S), after n epochs."""
        problem = self._problem
        noise = problem.scale * math.pow(9 * ellipsoid.dimension, 1 / problem.moment)
        return 3 * (noise * math.pow(self._epochs, problem.growth) + 1)

    def _end_epoch(self, ellipsoid: Ellipsoid, vector: Array, rewards: Array) -> None:
        ellipsoid.absorb(vector)
        self._sums = self._sums + np.outer(rewards, vector)
        # Between these rows, Euclidean distance is the V-distance between the estimates.
        whitened = self._sums @ ellipsoid.root
        distances = np.sort(squareform(pdist(whitened)))[:, 1:]
        ellipsoid.centre = ellipsoid.root @ whitened[np.median(distances, axis=1).argmin()]

    def dump(self) -> State:
        return super().dump() | {"sums": self._sums}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._sums = state["sums"]
