"""One arm beside some others, or the learner beside the holdout, and the one test of a gap."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from longarm.verdict.boundary import Boundary
from longarm.verdict.estimates import Bools, Estimate, Floats, divide
from longarm.verdict.sums import INVERSE, OFFERED, Mean, OutcomeNoise, difference

LEAST_SIZE = 30
"""With fewer effective outcomes on either side, nothing is proven. Something that happens one time
in ten is missing from so many in under one run of twenty."""

_REFITTING = 3.5
"""About twice those moves, in standard errors, times the root of the size."""


class Comparison(ABC):
    """Its estimates say how much better the first side is."""

    is_refitted: bool = False
    """A model of the context is fitted anew at each look, which moves the earlier gaps a little."""

    @abstractmethod
    def since(self, period: int) -> Self: ...

    @property
    @abstractmethod
    def information(self) -> Floats:
        """`[period, rival]`. A gap's variance is about an outcome's over the sum of this."""

    @property
    @abstractmethod
    def running(self) -> Estimate:
        """`[period, rival]`: the gaps as they stood at the end of each period."""

    @property
    @abstractmethod
    def gaps(self) -> Estimate: ...

    @property
    @abstractmethod
    def own_part(self) -> Floats:
        """By rival, the share of the gap's variance that comes from the first side."""

    @abstractmethod
    def endings(self) -> Estimate:
        """`[period, rival]`: the gaps from each period on."""

    def checked(
        self, boundary: Boundary, checks: Bools, decisions: Floats
    ) -> tuple[Floats, Floats]:
        """`[check, rival]`: the gaps at the checks, and how far luck could have carried them."""
        gaps = self.running[checks]
        totals = self.information.cumsum(axis=0)[checks]
        steps = divide(np.diff(totals, axis=0, prepend=0), totals)
        z = boundary.at_a_check(gaps.events, steps, decisions[checks, None])
        if self.is_refitted:
            # A new proof needs some room to spare, which it gives up as those moves come.
            newer = 1 - decisions[checks, None] / decisions[-1:]
            z = z + _REFITTING * (1 - np.sqrt(newer)) / np.sqrt(np.maximum(gaps.size, 1))
        radii = gaps.margin(z)
        return gaps.value, np.where(is_known(gaps), radii, np.inf)


@dataclass(frozen=True)
class OutcomeComparison(Comparison):
    """From each side's own sums of outcomes."""

    mine: Floats
    """`[kind, period, rival]`"""
    theirs: Floats
    sign: int
    unexplained: tuple[Floats, Floats]
    """Of each side's variance, the share that the context has left."""
    inflation: Floats
    """By rival, the design effect of subjects who return."""
    is_refitted: bool = False

    def since(self, period: int) -> Self:
        return replace(self, mine=self.mine[:, period:], theirs=self.theirs[:, period:])

    @cached_property
    def information(self) -> Floats:
        return divide(self.mine[OFFERED] ** 2, self.mine[INVERSE] + self.theirs[INVERSE])

    @cached_property
    def running(self) -> Estimate:
        return self._gaps(self.mine.cumsum(axis=1), self.theirs.cumsum(axis=1))

    @cached_property
    def means(self) -> tuple[Mean, Mean]:
        return self._means(self.mine.sum(axis=1), self.theirs.sum(axis=1))

    @cached_property
    def gaps(self) -> Estimate:
        return self._gaps(self.mine.sum(axis=1), self.theirs.sum(axis=1))

    @property
    def own_part(self) -> Floats:
        return divide(self.gaps.size, self.gaps.size + self.means[0].size)

    def endings(self) -> Estimate:
        """A short one may have met no large outcome, so none is less noisy than the whole."""
        mine, theirs = (side[:, ::-1].cumsum(axis=1)[:, ::-1] for side in (self.mine, self.theirs))
        return self._gaps(mine, theirs, OutcomeNoise(self.means[0].moments + self.means[1].moments))

    def _means(self, mine: Floats, theirs: Floats) -> tuple[Mean, Mean]:
        return Mean(mine, self.unexplained[0]), Mean(theirs, self.unexplained[1])

    def _gaps(self, mine: Floats, theirs: Floats, least: OutcomeNoise | None = None) -> Estimate:
        found, more = difference(*self._means(mine, theirs), least), np.maximum(self.inflation, 1)
        error = found.error * np.sqrt(self.inflation)
        return Estimate(
            self.sign * found.value,
            error,
            found.size / more,
            found.skew * more,
            found.events / more,
        )


def is_known(gaps: Estimate) -> Bools:
    return (gaps.size >= LEAST_SIZE) & (gaps.error > 0)
