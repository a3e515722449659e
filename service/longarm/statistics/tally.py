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
        self.times, self.counts, self.visits, self.is_lower = times, counts, visits, is_lower
        played = [row for row, play in enumerate(plays) if play]
        self.play_of = {row: at for at, row in enumerate(played)}
        self.plays = Plays([play for play in plays if play], most_arms)


class Tally(Struct, array_like=True, frozen=True):
    count: int = 0
    arms: list[Period[ArmSums]] = []
    groups: list[Period[GroupSums]] = []
    lower: int = 0
    """Those of `count` that are below the first position of a ranking."""

    def with_rows(self, block: Block, rows: Sequence[int], budget: Budget) -> Self:
        def added(
            periods: list[Period[S]], some: list[int], sum_of: Callable[[Places], S]
        ) -> list[Period[S]]:
            times, counts = ([each[row] for row in some] for each in (block.times, block.counts))
            return with_rows(periods, times, counts, sum_of)

        played = [row for row in rows if row in block.play_of]
        at = np.array([block.play_of[row] for row in played], dtype=np.intp)
        arms = added(self.arms, played, lambda own: block.plays.sums(at[own], budget.limits))

        visits = [visit for row in rows if (visit := block.visits[row])]
        visited = [row for row in rows if block.visits[row]]
        groups = added(self.groups, visited, lambda own: GroupSums.of([visits[n] for n in own]))
        count = self.count + sum(block.counts[row] for row in rows)
        lower = self.lower + sum(block.counts[row] for row in rows if block.is_lower[row])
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
