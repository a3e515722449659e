"""What a given ε, number of cells and traffic can show."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from longarm.private_context.allocation import UNBEATEN_WEIGHT
from longarm.private_context.subset_selection import SubsetSelection
from longarm.verdict.boundary import Boundary
from longarm.verdict.comparison import LEAST_SIZE
from longarm.verdict.estimates import Estimate

_PAYING_ERRORS = 2.0
"""The context pays once even play would put a cell's gap this many standard errors from 0."""
_CLAIMS_A_CELL = 2
"""The cells share their chance of error with the keys' values, of which there are about as many."""


@dataclass(frozen=True)
class CellPlan:
    """In each of some equally large cells, one arm is ahead. Outcomes are on a range of 1."""

    epsilon: float
    cells: int
    arms: int
    mean: float

    def decisions_to_decide(self, gap: float) -> float:
        """Half of the cells have their verdict by then, where the goal is `decide`."""
        leader = 1 / (1 + (self.arms - 1) * UNBEATEN_WEIGHT)
        variance = self._gap_variance(leader, leader * UNBEATEN_WEIGHT)
        size = 0.5 / variance
        one_report = Estimate(*map(np.array, (gap, math.sqrt(variance), size, 0.0, size)))
        # The rivals share the leader's luck, so they count as about the root of their number.
        allowance = NormalDist().inv_cdf(0.5 ** (1 / math.sqrt(self.arms - 1)))
        boundary = Boundary().shared_by(_CLAIMS_A_CELL * self.cells)
        needed = boundary.growth_needed(one_report, np.array(gap), 1.0, allowance)
        return max(float(needed), LEAST_SIZE / size)

    def smallest_gap(self, decisions: float) -> float | None:
        """That half of the cells can prove with so many decisions. None where no gap is enough."""
        gaps = np.geomspace(1e-4, 1, 400).tolist()
        return next((gap for gap in gaps if self.decisions_to_decide(gap) <= decisions), None)

    def decisions_to_pay(self, gap: float) -> float:
        """With fewer, the tables earn little more than the best single arm would."""
        return self._gap_variance(1 / self.arms, 1 / self.arms) * (_PAYING_ERRORS / gap) ** 2

    def _gap_variance(self, *probabilities: float) -> float:
        mechanism = SubsetSelection(self.epsilon, self.cells, self.arms)
        centre = min(max(mechanism.best_centre(self.mean), 0.01), 0.99)
        return self.cells**2 * sum(mechanism.mean_variance(one, centre) for one in probabilities)
