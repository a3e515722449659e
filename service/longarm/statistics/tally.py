"""All the sums behind a verdict, for a whole experiment or for one segment."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from longarm.common.instants import Instant
from longarm.statistics.arm_sums import ArmSums, Limits, Play, Plays
from longarm.statistics.lift import GroupSums, Visit
from longarm.statistics.periods import Period, Places, S, at_most, in_order, with_rows


class Budget(NamedTuple):
    limits: Limits
    numbers: int
    """With many arms, there are as few periods as fit in this many."""
    fewest_periods: int
    most_periods: int
    lift_periods: int


class Block:
    """Some settled decisions. Each may be a play of the learner's, and a visit for the lift."""

    def __init__(
        self,
        times: Sequence[Instant],
        counts: Sequence[int],
        plays: Sequence[Play | None],
        visits: Sequence[Visit | None],
        is_lower: Sequence[bool],
        most_arms: int,
    ) -> None:
        self.times, self.counts = np.array(times, np.int64), np.array(counts, np.int64)
        self.lower = self.counts * np.array(is_lower, bool)
        self.visits, self.is_visit = visits, np.array([one is not None for one in visits], bool)
        self.is_play = np.array([one is not None for one in plays], bool)
        self.play_of = self.is_play.cumsum() - 1
        self.plays = Plays([play for play in plays if play], most_arms)


class Tally(Struct, array_like=True, frozen=True):
    count: int = 0
    arms: list[Period[ArmSums]] = []
    groups: list[Period[GroupSums]] = []
    lower: int = 0
    """Those of `count` that are below the first position of a ranking."""

    def with_rows(self, block: Block, which: Sequence[int], budget: Budget) -> Self:
        def added(
            periods: list[Period[S]], some: Places, sum_of: Callable[[Places], S]
        ) -> list[Period[S]]:
            times, counts = block.times[some], block.counts[some]
            return with_rows(periods, times, counts, lambda own: sum_of(some[own]))

        rows = np.array(which, np.intp)
        played, visited = rows[block.is_play[rows]], rows[block.is_visit[rows]]
        arms = added(
            self.arms, played, lambda own: block.plays.sums(block.play_of[own], budget.limits)
        )
        groups = added(
            self.groups,
            visited,
            lambda own: GroupSums.of([v for n in own if (v := block.visits[n])]),
        )
        count = self.count + int(block.counts[rows].sum())
        lower = self.lower + int(block.lower[rows].sum())
        return type(self)(count, arms, groups, lower)._within(budget)

    def joined(self, other: Self, budget: Budget) -> Self:
        arms, groups = in_order(self.arms, other.arms), in_order(self.groups, other.groups)
        count, lower = self.count + other.count, self.lower + other.lower
        return type(self)(count, arms, groups, lower)._within(budget)

    def _within(self, budget: Budget) -> Self:
        largest = max((period.sums.sums.size for period in self.arms), default=1)
        periods = min(max(budget.numbers // largest, budget.fewest_periods), budget.most_periods)
        arms, groups = at_most(periods, self.arms), at_most(budget.lift_periods, self.groups)
        return type(self)(self.count, arms, groups, self.lower)
