"""The conclusions from the evidence, as typed values. The report puts them into words, and the
allocation of traffic follows them."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from longarm.verdict.allocation import EVEN, LEARNERS_OWN, Allocation, to_decide, to_earn
from longarm.verdict.boundary import Boundary
from longarm.verdict.estimates import Interval
from longarm.verdict.leader import LeaderComparison, compare_with_rivals, find_leader
from longarm.verdict.lift import HoldoutComparison
from longarm.verdict.missing import Shortfall
from longarm.verdict.rows import HOLDOUT
from longarm.verdict.series import VarianceSums
from longarm.verdict.sums import INVERSE, OFFERED, PLAYED, Y
from longarm.verdict.table import PeriodTable
from longarm.verdict.tally import SUBJECTS

_SEGMENT_FALSE_ALARMS = 0.02
"""The probability, at one look, that noise casts doubt on a leader that is best in every
segment."""
_LIFT_SHORTFALL_Z = 2.0
"""By how many standard errors the lift must fall short of what the gaps between arms predict."""
_SHARE_MISMATCH_Z = 4.5
"""By how many standard errors the holdout's share must differ from the configured share."""


class Reason(Enum):
    """Why no arm is named."""

    UNPROVEN = auto()
    MISSING_OUTCOMES = auto()
    MAY_COST_LATER_VISITS = auto()


class Tie(NamedTuple):
    arms: list[str]
    """The leader, followed by the rivals that are at most `within` away from it."""
    within: float
    is_planned_end: bool = False


@dataclass(frozen=True)
class VerdictSettings:
    """The settings of an experiment that its verdict depends on."""

    statuses: Mapping[str, bool]
    """For each configured or removed arm, whether it is active."""
    tolerance: float | None = None
    holdout_arm: str | None = None
    holdout_share: float = 0.0
    is_summed: bool = False


@dataclass(frozen=True)
class Findings:
    """The findings on a whole experiment, or on one segment, metric or factor."""

    table: PeriodTable
    settings: VerdictSettings
    boundary: Boundary
    groups: VarianceSums = field(default_factory=VarianceSums)
    """The sums behind the variance of the lift."""
    missing: Mapping[str, Shortfall] = field(default_factory=dict)
    """The arms that lose more of their outcomes than the others do."""
    by_segment: Mapping[str, Mapping[str, PeriodTable]] = field(default_factory=dict)
    seen_elsewhere: Collection[str] = ()
    """Arms of the whole experiment. A segment's verdict does not wait for one that the segment is
    never offered."""
    resting: Collection[str] = ()
    """Arms that no request has offered lately, as in a pause. They stay in a segment's verdict."""

    @cached_property
    def arms(self) -> list[str]:
        """The arms that can win: the active ones, and those that recent requests have supplied."""
        statuses = self.settings.statuses
        awaited = [name for name in statuses if name not in self.seen_elsewhere]
        paused = [name for name in self.table.offered() if name in self.resting]
        names = dict.fromkeys([*awaited, *self.table.offered(self.table.recent), *paused])
        return [name for name in names if statuses.get(name, True)]

    @cached_property
    def leader(self) -> LeaderComparison | None:
        return find_leader(self.table, self.arms, self.boundary)

    @cached_property
    def lift(self) -> HoldoutComparison | None:
        if self.missing or self.mismatched_holdout_share is not None:
            return None
        return HoldoutComparison.of(self.table, self.groups, self.settings.is_summed, self.boundary)

    @cached_property
    def mismatched_holdout_share(self) -> float | None:
        """The holdout's share of the subjects, if it is too far from the setting to be noise."""
        units, share = self.table.tally.units, self.settings.holdout_share
        if not (units.size and share):
            return None
        subjects = units[:, SUBJECTS].sum(axis=0)
        total, held_out = float(subjects.sum()), float(subjects[HOLDOUT])
        offered, squares = self.table.tally.groups[:, [OFFERED, INVERSE]].sum(axis=(0, 2))
        # The mean weight of an outcome, which exceeds 1 where outcomes are sampled.
        weight = squares / max(offered, 1)
        error = math.sqrt(weight * total * share * (1 - share))
        margin = _SHARE_MISMATCH_Z * error + weight * _SHARE_MISMATCH_Z**2 / 6
        return held_out / total if abs(held_out - share * total) > margin else None

    @cached_property
    def best_probabilities(self) -> dict[str, float]:
        """Each arm's probability of being the best, leaving out the `incomplete_arms`."""
        found = self.leader.best_probabilities() if self.leader else {}
        return {
            arm: probability
            for arm, probability in found.items()
            if arm not in self.incomplete_arms
        }

    @cached_property
    def incomplete_arms(self) -> list[str]:
        """The arms whose missing outcomes block a verdict.

        A rival that has gone silent does not, because its earlier outcomes are still unbiased.
        """
        leading = self.leader.arm if self.leader else None
        found = ((arm, self.missing.get(arm)) for arm in self.arms)
        return [arm for arm, short in found if short and (arm == leading or not short.silent_for)]

    @cached_property
    def reason(self) -> Reason | None:
        """Why no arm is named. None if there is a winner or a tie."""
        if self.incomplete_arms:
            return Reason.MISSING_OUTCOMES
        if not (self.leader and (self.leader.is_proven or self._tie)):
            return Reason.UNPROVEN
        return Reason.MAY_COST_LATER_VISITS if self._may_cost_later_visits() else None

    @property
    def winner(self) -> str | None:
        """The arm that is proven best on average."""
        return (
            self.leader.arm if self.leader and self.leader.is_proven and not self.reason else None
        )

    @property
    def tie(self) -> Tie | None:
        return None if self.reason else self._tie

    @cached_property
    def segments(self) -> dict[str, dict[str, "Findings"]]:
        """The findings on each segment, by key and label. The segments share one α."""
        boundary = self.boundary.shared_by(sum(map(len, self.by_segment.values())))
        seen, recent = set(self.table.arms), self.table.offered(self.table.recent)
        resting = self.settings.statuses.keys() - set(recent)
        part = replace(self, boundary=boundary, by_segment={}, seen_elsewhere=seen, resting=resting)
        return {
            key: {label: replace(part, table=table) for label, table in tables.items()}
            for key, tables in self.by_segment.items()
        }

    @cached_property
    def dividing_key(self) -> str | None:
        """A context key for which different values have different proven winners."""
        for key, parts in self.segments.items():
            if len({self.winner, *(part.winner for part in parts.values())} - {None}) > 1:
                return key
        return None

    @cached_property
    def doubtful_segment(self) -> tuple[str, str] | None:
        """The key and label of a segment in which the overall leader seems to trail."""
        parts = list(self._parts())
        for key, label, part in parts:
            if self.leader and self.leader.arm in part.table.offered() and not part._is_tolerated:
                changes = part.leader.changes if part.leader else ()
                leader = compare_with_rivals(
                    self.leader.arm, part.table, part.arms, part.boundary, changes
                )
                if leader.may_trail(_SEGMENT_FALSE_ALARMS / len(parts)):
                    return key, label
        return None

    def loss_of_one_arm(self) -> Interval | None:
        """How much the leader alone would have lost against the learner, over the second half of
        the outcomes."""
        table, leader = self.table, self.leader
        if leader is None:
            return None
        start = max(int(table.outcomes.searchsorted(table.outcomes[-1] / 2)), leader.start)
        count, total = table.own[[PLAYED, Y], start:].sum(axis=(1, 2))
        offered = table.own[OFFERED, start:, table.arms.index(leader.arm)].sum()
        alone = table.means(self.boundary, start).get(leader.arm) if offered >= count else None
        return alone and alone.scaled(-table.sign, table.sign * (total / count + table.origin))

    def to_decide(self) -> Allocation:
        if self.dividing_key:
            # Only the learner can give each segment its own winner.
            return LEARNERS_OWN
        if not (self.leader and self.leader.rivals) or self.reason not in (None, Reason.UNPROVEN):
            return EVEN
        if self.reason is None and self.doubtful_segment:
            return EVEN
        return to_decide(self.leader, self._tie.arms if self._tie else ())

    def to_earn(self) -> Allocation:
        if self.dividing_key:
            return LEARNERS_OWN
        return to_earn(self.leader, self._tie.arms if self._tie else ())

    @cached_property
    def _tie(self) -> Tie | None:
        leader, tolerance = self.leader, self.settings.tolerance
        if leader is None or leader.is_proven:
            return None
        if tolerance and (near := leader.tied_with(tolerance)):
            return Tie([leader.arm, *near], tolerance)
        ended = leader.at_the_planned_end()
        return ended and Tie([leader.arm, *ended[0]], ended[1], is_planned_end=True)

    @property
    def _is_tolerated(self) -> bool:
        return bool(self._tie and not self._tie.is_planned_end)

    def _may_cost_later_visits(self) -> bool:
        """Whether the leader may only be moving outcomes from later visits to earlier ones.

        Arms are compared decision by decision, which cannot show that. The sign of it is that
        subjects return, and the lift over the holdout is far smaller than the gaps predict.
        """
        leader, control = self.leader, self.settings.holdout_arm
        if not (leader and leader.is_proven and control and control in leader.rivals):
            return False
        if not (self.lift and self.lift.subjects_return):
            return False
        (gap, error), expected = self.lift.for_each_decision(), leader.gain_over(control)
        return self.table.sign * gap < expected - max(expected / 2, _LIFT_SHORTFALL_Z * error)

    def _parts(self) -> Iterator[tuple[str, str, "Findings"]]:
        for key, parts in self.segments.items():
            yield from ((key, label, part) for label, part in parts.items())
