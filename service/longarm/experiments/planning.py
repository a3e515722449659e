"""Forecasts how much traffic a verdict takes, using the same boundary as the report."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from longarm.experiments.privacy_cost import POWER, Question, variances
from longarm.verdict.boundary import Boundary
from longarm.verdict.comparison import LEAST_SIZE
from longarm.verdict.estimates import Estimate

_USUAL_LAG = 1.03
"""A proof waits for the next check, which adds about 3% to the traffic."""
_EARLIER_PROOFS = 0.17
"""The power that the checks before a planned end add, in standard errors."""


@dataclass(frozen=True)
class SampleSizePlan:
    """A planned experiment in which one arm is better than the others by `difference`."""

    mean: float
    difference: float
    deviation: float | None = None
    """The standard deviation of an outcome. None means that each is either `low` or `high`."""
    arms: int = 2
    epsilon: float | None = None
    low: float = 0
    high: float = 1
    holdout: float | None = None
    """The holdout's share. If it is given, the plan is for proving a lift, and counts subjects."""
    segments: int = 1
    """The number of segments, each of which needs its own verdict."""
    segment_share: float | None = None
    """The smallest segment's share of the traffic. None means that all have equal shares."""

    def open_ended(self) -> dict[str, int]:
        """The median decisions until a verdict with the goal `decide`, by kind of privacy."""
        return {kind: _rounded(self._median(gap, None)) for kind, gap in self._gaps().items()}

    def planned_decisions(self) -> dict[str, int]:
        """The planned end by which four runs in five have a verdict, by kind of privacy."""
        z = self._boundary(None).at_the_planned_end - _EARLIER_PROOFS + self._allowance(POWER)
        growths = {kind: (z * gap.error / gap.value) ** 2 for kind, gap in self._gaps().items()}
        return {kind: _rounded(self._decisions(float(growth))) for kind, growth in growths.items()}

    def with_a_planned_end(self) -> dict[str, int]:
        """The median decisions until a verdict, if those `planned_decisions` are set."""
        ends, gaps = self.planned_decisions(), self._gaps()
        return {
            kind: min(_rounded(self._median(gaps[kind], end)), end) for kind, end in ends.items()
        }

    def _median(self, gap: Estimate, planned: int | None) -> float:
        target, for_each = np.array(abs(self.difference)), self._decisions(1.0, least=0)
        growth = self._boundary(planned).growth_needed(gap, target, for_each, self._allowance(0.5))
        return self._decisions(_USUAL_LAG * float(growth))

    def _allowance(self, probability: float) -> float:
        """The extra standard errors needed for the gaps to all rivals to be proven with this
        probability. The gaps share the best arm's noise, so n of them count as about √n independent
        ones."""
        rivals = 1 if self.holdout else self.arms - 1
        return NormalDist().inv_cdf(probability ** (1 / math.sqrt(rivals)))

    def _boundary(self, planned: int | None) -> Boundary:
        return Boundary(planned=planned).shared_by(self.segments)

    def _groups(self) -> tuple[float, float]:
        """The ratio of the smaller group to the larger, and of all traffic to the smaller group."""
        if self.holdout:
            smaller = min(self.holdout, 1 - self.holdout)
            return smaller / (1 - smaller), 1 / smaller
        rivals = self.arms - 1
        return 1 / math.sqrt(rivals), rivals + math.sqrt(rivals)

    def _decisions(self, size: float, least: float = LEAST_SIZE) -> float:
        return max(size, least) * self._groups()[1] / (self.segment_share or 1 / self.segments)

    def _gaps(self) -> dict[str, Estimate]:
        """The gap's estimate if the smaller group had one outcome, by kind of privacy."""
        ratio, found = self._groups()[0], {}
        for kind, (variance, skew) in self._noises().items():
            events = 2 / (1 + ratio) * variance / (variance + skew**2) if variance else 1.0
            parts = (
                abs(self.difference),
                math.sqrt(variance * (1 + ratio)),
                1.0,
                skew * (1 - ratio),
                events,
            )
            found[kind] = Estimate(*map(np.array, parts))
        return found

    def _noises(self) -> dict[str, tuple[float, float]]:
        """The variance and the skew of one outcome, by kind of privacy."""
        if self.epsilon is None and self.deviation is not None:
            if not (0 <= self.deviation < 1e100 and 1e-15 < abs(self.difference) < 1e100):
                raise ValueError("the deviation must be 0 or more, and the difference not 0")
            return {"none": (self.deviation**2, 0.0)}
        width = self.high - self.low
        question = Question(
            1 if self.epsilon is None else self.epsilon,
            self.low,
            self.high,
            self.mean,
            self.difference,
            self.deviation,
        )
        skew = (
            0.0 if self.deviation else abs(self.low + self.high - 2 * self.mean - self.difference)
        )
        return {
            kind: (both / 2 * width**2, skew if kind == "none" else 0.0)
            for kind, both in variances(question).items()
            if kind == "none" or self.epsilon is not None
        }


def _rounded(count: float) -> int:
    return int(float(f"{count:.2g}"))
