"""How much traffic a verdict takes, by the report's own boundary."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from longarm.experiments.privacy_cost import POWER, Question, variances
from longarm.verdict.boundary import Boundary
from longarm.verdict.comparison import LEAST_SIZE
from longarm.verdict.estimates import Estimate

_USUAL_LAG = 1.03
"""A proof waits for the next check."""
_EARLIER_PROOFS = 0.17
"""In standard errors: what the checks before a planned end add to its power."""


@dataclass(frozen=True)
class SampleSizePlan:
    """One arm is better than the others by `difference`."""

    mean: float
    difference: float
    deviation: float | None = None
    """None means that each outcome is either `low` or `high`."""
    arms: int = 2
    epsilon: float | None = None
    low: float = 0
    high: float = 1
    holdout: float | None = None
    """With this share, the plan is for a lift over it, and counts subjects."""
    segments: int = 1
    """The verdict is wanted in each of so many."""
    segment_share: float | None = None
    """That of the smallest. None means that all are alike."""

    def open_ended(self) -> dict[str, int]:
        """By kind of privacy, where the goal is `decide`. Half of all runs need fewer."""
        return {kind: _rounded(self._median(gap, None)) for kind, gap in self._gaps().items()}

    def planned_decisions(self) -> dict[str, int]:
        """By that end, four runs in five have their verdict."""
        z = self._boundary(None).at_the_planned_end - _EARLIER_PROOFS + self._allowance(POWER)
        growths = {kind: (z * gap.error / gap.value) ** 2 for kind, gap in self._gaps().items()}
        return {kind: _rounded(self._decisions(float(growth))) for kind, growth in growths.items()}

    def with_a_planned_end(self) -> dict[str, int]:
        """Half of the runs with those `planned_decisions` need fewer."""
        ends, gaps = self.planned_decisions(), self._gaps()
        return {
            kind: min(_rounded(self._median(gaps[kind], end)), end) for kind, end in ends.items()
        }

    def _median(self, gap: Estimate, planned: int | None) -> float:
        target, for_each = np.array(abs(self.difference)), self._decisions(1.0, least=0)
        growth = self._boundary(planned).growth_needed(gap, target, for_each, self._allowance(0.5))
        return self._decisions(_USUAL_LAG * float(growth))

    def _allowance(self, chance: float) -> float:
        """In standard errors, for the gaps to all the rivals to show together with that chance.
        They share the best arm's luck, so they count as about the root of their number."""
        rivals = 1 if self.holdout else self.arms - 1
        return NormalDist().inv_cdf(chance ** (1 / math.sqrt(rivals)))

    def _boundary(self, planned: int | None) -> Boundary:
        return Boundary(planned=planned).shared_by(self.segments)

    def _groups(self) -> tuple[float, float]:
        """The smaller group's size over the larger's, and that of all over the smaller's."""
        if self.holdout:
            smaller = min(self.holdout, 1 - self.holdout)
            return smaller / (1 - smaller), 1 / smaller
        rivals = self.arms - 1
        return 1 / math.sqrt(rivals), rivals + math.sqrt(rivals)

    def _decisions(self, size: float, least: float = LEAST_SIZE) -> float:
        return max(size, least) * self._groups()[1] / (self.segment_share or 1 / self.segments)

    def _gaps(self) -> dict[str, Estimate]:
        """As they would be with one outcome in the smaller group."""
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
        """An outcome's variance and skew."""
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
