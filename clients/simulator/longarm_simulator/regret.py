"""The score of a run: what it lost against the best arm, and what uniform play would have lost."""

from array import array

import numpy as np
from numpy.typing import NDArray

from longarm_simulator.environments.base import Objective, Round


class Regret:
    """Regret on the true means, so neither noise nor contamination enters the score."""

    def __init__(self, objective: Objective) -> None:
        self._sign = 1.0 if objective == "loss" else -1.0
        self._played = array("d")
        self._uniform = array("d")

    def record(self, round_: Round, *played: int) -> None:
        """`played` has an arm for each position."""
        means, attention = round_.means, round_.attention
        earned = sum(seen * means[arm] for seen, arm in zip(attention, played, strict=True))
        uniform = sum(attention) * sum(means) / len(means)
        self._played.append(self._sign * (earned - round_.target))
        self._uniform.append(self._sign * (uniform - round_.target))

    def curve(self) -> NDArray[np.float64]:
        """The regret so far, after each round."""
        return np.cumsum(self._played)

    def uniform_curve(self) -> NDArray[np.float64]:
        return np.cumsum(self._uniform)

    @property
    def total(self) -> float:
        return sum(self._played)

    @property
    def uniform_total(self) -> float:
        return sum(self._uniform)

    @property
    def share(self) -> float | None:
        """Regret over uniform play's: 0 is perfect, and 1 is random. None if all arms are equal."""
        return self.total / self.uniform_total if self.uniform_total > 0 else None
