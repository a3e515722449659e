"""The mechanism that devices use: subset selection (Ye and Barg, 2018; Wang and others, 2016).

A device holds one symbol, 2 · (cell · arms + arm) + bit, where the bit is its outcome rounded at
random. It reports a set of symbols, in which its own is e^ε times as likely to be as not to be,
given any choice of the others.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from longarm.common.arrays import Bools, Floats

Share = TypeVar("Share", float, Floats)


class SubsetSelection(NamedTuple):
    epsilon: float
    cells: int
    arms: int

    @property
    def symbols(self) -> int:
        return 2 * self.cells * self.arms

    @property
    def size(self) -> int:
        """How many symbols a report has. This many give the least variance."""
        return max(round(self.symbols / (math.exp(self.epsilon) + 1)), 1)

    @property
    def own_probability(self) -> float:
        """That a report has the device's own symbol."""
        return 1 / (1 + (self.symbols - self.size) / self.size * math.exp(-self.epsilon))

    @property
    def other_probability(self) -> float:
        """That it has any given one of the others."""
        return (self.size - self.own_probability) / (self.symbols - 1)

    def debiased(self, subsets: Bools) -> Floats:
        """From `[report, symbol]`, `[report, cell, arm, bit]`. Its mean is 1 for the device's own
        symbol, and 0 for the others."""
        found = (subsets - self.other_probability) / (self.own_probability - self.other_probability)
        return found.reshape(len(subsets), self.cells, self.arms, 2).astype(np.float64)

    def mean_variance(self, probability: Share, centre: float) -> Share:
        """What one report adds to the variance of the outcomes of an arm that has this probability
        in a cell of average size, once they are taken from `centre` and weighted by 1/probability.

        The noise comes from everybody's reports, so it grows with the square of that weight.
        """
        noise = self._noise * ((1 - centre) ** 2 + centre**2)
        sampling = self._signal * probability / self.cells * centre * (1 - centre)
        return (noise + sampling) / probability**2

    def best_centre(self, mean: float) -> float:
        """The value to take outcomes from, for the least variance between two arms. It is ½ where
        the noise dominates, and the outcomes' mean where there is little noise."""
        sampling = self._signal / (2 * self.cells)
        return (self._noise + sampling * mean) / (2 * self._noise + sampling)

    @property
    def _noise(self) -> float:
        """The variance of a debiased symbol that the device does not hold."""
        other = self.other_probability
        return other * (1 - other) / (self.own_probability - other) ** 2

    @property
    def _signal(self) -> float:
        """By how much the mean square of the one that it holds is larger."""
        other = self.other_probability
        return (1 - 2 * other) / (self.own_probability - other)
