"""The lift of the learner over the holdout. Its intervals treat each subject as one unit."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from longarm.common.arrays import Floats
from longarm.common.instants import Instant
from longarm.verdict import clusters
from longarm.verdict.boundary import Boundary
from longarm.verdict.changes import ChangeTest
from longarm.verdict.comparison import OutcomeComparison, is_known
from longarm.verdict.estimates import Interval, divide
from longarm.verdict.rows import HOLDOUT, LEARNER
from longarm.verdict.series import GROUPS, VarianceSums
from longarm.verdict.sums import KINDS, PLAYED, scaled, shifted
from longarm.verdict.table import PeriodTable, adjustment_of, minus_context
from longarm.verdict.tally import SUBJECTS, TOPS

Unit = Literal["subject", "decision", "ranking"]

_RECENT_SHARE = 0.2
_SINGLE_LOOK = 1.645
"""The standard errors of a one-sided test at 5%."""
_RETURNING = 1.05
"""Subjects count as returning if they have more than this many decisions on average."""


@dataclass(frozen=True)
class HoldoutComparison:
    """The learner's mean minus the holdout's. The sign does not depend on the objective."""

    table: PeriodTable
    comparison: OutcomeComparison
    per: Unit
    units: Floats
    """For each group, its number of subjects, decisions or rankings, as `per` says."""
    offset: float
    """Adding this to the comparison's means gives them in the outcome's own scale."""
    is_adjusted: bool
    boundary: Boundary

    @classmethod
    def of(
        cls, table: PeriodTable, variance_sums: VarianceSums, is_summed: bool, boundary: Boundary
    ) -> Self | None:
        tally = table.tally
        if not tally.groups.size:
            return None
        sums = tally.groups.transpose(1, 0, 2)
        decisions, (tops, subjects) = sums[PLAYED].sum(axis=0), tally.units.sum(axis=0)
        per: Unit = (
            "subject" if is_summed else "ranking" if (tops < decisions).any() else "decision"
        )
        units, unit = (subjects, SUBJECTS) if is_summed else (tops, TOPS)
        # A later visit's context may already reflect an arm's effect, so it is not adjusted for.
        once = decisions.sum() <= _RETURNING * subjects.sum()
        fitted = adjustment_of(variance_sums, GROUPS, len(sums)) if once else None
        sums, offset = minus_context(sums, fitted) if fitted else sums[:KINDS], table.origin
        kind = clusters.COUNT
        if (units != decisions).any():
            sums, offset = scaled(shifted(sums, -offset), divide(decisions, units)), 0.0
            kind = clusters.SQUARES + unit
        left = fitted.unexplained if fitted else np.ones(2)
        inflation = variance_sums.clusters.of_gaps(GROUPS[LEARNER], [GROUPS[HOLDOUT]], kind)
        sides = sums[:, :, [LEARNER]], sums[:, :, [HOLDOUT]]
        comparison = OutcomeComparison(*sides, 1, (left[LEARNER], left[HOLDOUT]), inflation)
        if not units.all() or not is_known(comparison.gaps)[0]:
            return None
        return cls(table, comparison, per, units, offset, bool(fitted), boundary)

    @property
    def subjects_return(self) -> bool:
        tops, subjects = self.table.tally.units.sum(axis=(0, 2))
        return bool(tops > _RETURNING * subjects)

    def direction(self, better: int) -> int:
        """1 if the learner's mean is proven higher, -1 if it is proven lower, and otherwise 0.

        The claim is about the whole run so far, and a lift can fade, as that of a novelty does. So
        a gain that a check has proven stays proven only while it would pass a single look. A loss
        must show at this moment, because a learner that pays for exploration at the start is
        expected to make up for it later.
        """
        gap = self.comparison.gaps[0]
        if better * gap.value < 0:
            return -better if abs(gap.value) > self.boundary.radius(gap) else 0
        table = self.table
        values, radii = self.comparison.checked(self.boundary, table.checks, table.decisions)
        if not len(proofs := np.flatnonzero(better * values[:, 0] > radii[:, 0])):
            return 0
        since_proof = self.comparison.running[table.checks][proofs[-1] :]
        stands = all(
            (better * one.value > one.margin(_SINGLE_LOOK)).all() for one in (since_proof, gap)
        )
        return better if stands else 0

    def interval(self, direction: int) -> Interval:
        gap = self.comparison.gaps[0]
        return _on_side(Interval.around(gap.value, self.boundary.radius(gap)), direction)

    def relative(self, direction: int) -> Interval | None:
        """The lift as a share of the holdout's mean (Fieller, 1954). None while that may be 0."""
        gaps, (learner, holdout) = self.comparison.gaps, self.comparison.means
        gap, base = float(gaps.value[0]), float(holdout.value[0]) + self.offset
        # The radius is divided between the groups so that the relative and the absolute interval
        # exclude 0 at the same moment.
        radius2 = float(self.boundary.radius(gaps)[0]) ** 2
        of_base = radius2 * float(divide(learner.size, learner.size + holdout.size)[0])
        a, b, c = base**2 - of_base, gap * base + of_base, gap**2 - radius2
        if a <= 0:
            return None
        root = math.sqrt(max(b * b - a * c, 0))
        found = Interval(estimate=gap / base, low=(b - root) / a, high=(b + root) / a)
        return _on_side(found.scaled(math.copysign(1, base)), direction)

    def recent(self) -> tuple[Instant, Interval] | None:
        """The start of about the last fifth of the decisions, and the lift since then."""
        counts = self.table.tally.groups[:, PLAYED].sum(axis=1).cumsum()
        start = int(counts.searchsorted((1 - _RECENT_SHARE) * counts[-1]))
        if not start or not is_known(gap := self._change_test.after[start - 1, 0]):
            return None
        radius = self.boundary.shared_by(4).radius(gap)
        return self.table.start_of(start), Interval.around(gap.value, radius)

    def has_reversed(self, direction: int) -> bool:
        found = self._change_test.strongest()
        return found is not None and bool(direction * self._change_test.after.value[found] < 0)

    def for_each_decision(self) -> tuple[float, float]:
        """The lift and its standard error, converted to a mean over decisions."""
        gap = self.comparison.gaps[0]
        share = self.units.sum() / self.table.tally.groups[:, PLAYED].sum()
        return float(gap.value * share), float(gap.error * share)

    @cached_property
    def _change_test(self) -> ChangeTest:
        return ChangeTest(self.comparison)


def _on_side(interval: Interval, direction: int) -> Interval:
    """Cut the interval at 0, so that it does not contradict what a check has proven."""
    return interval.scaled(direction).not_below_zero().scaled(direction) if direction else interval
