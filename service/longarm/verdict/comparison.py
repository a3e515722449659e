"""The gaps between one arm and its rivals, or between the learner and the holdout."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from longarm.common.arrays import Bools, Floats
from longarm.verdict.boundary import Boundary
from longarm.verdict.estimates import Estimate, divide
from longarm.verdict.sums import INVERSE, OFFERED, Mean, OutcomeNoise, difference

LEAST_SIZE = 30
"""Nothing is proven until each side has this many effective outcomes. An event that happens one
time in ten is absent from 30 outcomes in fewer than 5% of runs."""

_REFITTING = 3.5
"""Refitting the context model moves an earlier gap by about half of this, in standard errors,
divided by the square root of the gap's effective sample size."""


class Comparison(ABC):
    """Compares a first side with each rival. A positive gap means that the first side is better."""

    is_refitted: bool = False
    """Whether a context model is refitted at each look, which moves earlier gaps a little."""

    @abstractmethod
    def since(self, period: int) -> Self: ...

    @property
    @abstractmethod
    def information(self) -> Floats:
        """`[period, rival]`: what each period tells about each gap. The variance of a gap is about
        the variance of one outcome, divided by the sum of this over the periods."""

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
        """For each rival, the share of the gap's variance that comes from the first side."""

    @abstractmethod
    def endings(self) -> Estimate:
        """`[period, rival]`: the gaps from each period on."""

    def checked(
        self, boundary: Boundary, checks: Bools, decisions: Floats
    ) -> tuple[Floats, Floats]:
        """The gaps at each check, and the radii that they must exceed, both as `[check, rival]`."""
        gaps = self.running[checks]
        totals = self.information.cumsum(axis=0)[checks]
        steps = divide(np.diff(totals, axis=0, prepend=0), totals)
        z = boundary.at_a_check(gaps.events, steps, decisions[checks, None])
        if self.is_refitted:
            # A new proof must clear an extra margin, so that later refits do not undo it. The
            # margin shrinks as the check recedes into the past and those refits happen.
            newer = 1 - decisions[checks, None] / decisions[-1:]
            z = z + _REFITTING * (1 - np.sqrt(newer)) / np.sqrt(np.maximum(gaps.size, 1))
        radii = gaps.margin(z)
        return gaps.value, np.where(is_known(gaps), radii, np.inf)


@dataclass(frozen=True)
class OutcomeComparison(Comparison):
    """A comparison that is computed from each side's weighted sums of outcomes."""

    mine: Floats
    """`[kind, period, rival]`"""
    theirs: Floats
    sign: int
    unexplained: tuple[Floats, Floats]
    """For each side, the share of the variance that the context does not explain."""
    inflation: Floats
    """For each rival, the design effect of returning subjects."""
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
        """A short final stretch may contain no large outcome yet, so its outcomes are assumed to
        vary at least as much as those of the whole run."""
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
