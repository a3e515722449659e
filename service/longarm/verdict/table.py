"""Prepares a tally for comparing arms: its periods become strata, with checks at their ends.

A gap uses only the requests that offered both arms, and gives each period the weight c = 1 / (mean
1/p(a) + mean 1/p(b)). That weight is the same for both arms and for all contexts in the period. A
drift that the arms share therefore cancels, and the mix of contexts is kept. A period in which one
arm had a low probability adds little noise (Hadad and others, 2021; Zhan and others, 2021).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from longarm.common.arrays import Bools, Floats, Ints
from longarm.common.instants import Instant
from longarm.verdict.boundary import Boundary
from longarm.verdict.comparison import Comparison, OutcomeComparison
from longarm.verdict.context import WIDTH, Adjustment, adjustment
from longarm.verdict.estimates import Interval, divide
from longarm.verdict.grid import DAY
from longarm.verdict.means import mean_intervals
from longarm.verdict.series import VarianceSums
from longarm.verdict.sums import (
    INVERSE,
    KINDS,
    OFFERED,
    PLAYED,
    WY,
    W,
    Y,
    shifted,
    weighted,
)
from longarm.verdict.tally import FIRST, HIGHEST, LAST, LOWEST, REQUESTS, Tally, places

_MIN_REQUESTS = 24
_MAX_CHECKS_PER_DOUBLING = 64
_LEVEL_OUTCOMES = 64
"""The level before a period is the mean of about this many outcomes."""
_CONTEXT_IN_PLACE_OF_LEVEL = 0.2
"""Once the context explains this share of the variance, the level is no longer subtracted."""
_RECENT_SHARE = 0.25
_MIN_OUTCOMES, _MIN_SIZE = 30, 5
"""An arm's mean gets an interval once it has this many outcomes, and this many effective ones."""


class Finished(NamedTuple):
    """No more outcomes are expected for requests below `number`, or made before `time`."""

    number: int
    time: Instant


def strata(tally: Tally, finished: Finished) -> tuple[Tally, Bools]:
    """Merge the periods that are too small to weight alone, and mark those that end in a check."""
    if not len(tally):
        return tally, np.zeros(0, bool)
    starts, checks = cuts(tally, finished)
    return tally if len(starts) == len(tally) else tally.merged(slice(None), starts), checks


def cuts(tally: Tally, finished: Finished) -> tuple[Ints, Bools]:
    """The period at which each stratum starts, and whether a check is made at its end.

    Checks are made at the end of a grid cell or of a day. The sums before a check do not change
    afterwards, so every later look finds the same proof at the same check.
    """
    ends, days = tally.grid.cell(tally.bounds[:, LOWEST])[1], tally.bounds[:, LAST] // DAY
    ends_cell = (ends <= finished.number) & np.append(ends[1:] != ends[:-1], True)
    ends_day = ((days + 1) * DAY <= finished.time) & np.append(days[1:] != days[:-1], True)
    totals = tally.plain[:, REQUESTS].sum(axis=1).cumsum().tolist()
    is_open, is_planned = (ends > finished.number).tolist(), (ends == tally.planned).tolist()
    starts, checks, checked, cut = [0], [], 0.0, 0.0
    for at, (of_cell, of_day) in enumerate(zip(ends_cell.tolist(), ends_day.tolist(), strict=True)):
        total = totals[at]
        least = max(_MIN_REQUESTS, 0 if of_cell else total / _MAX_CHECKS_PER_DOUBLING)
        is_check = ((of_cell or of_day) and total - checked >= least) or (
            of_cell and is_planned[at]
        )
        is_recent = is_open[at] and not of_day and total - cut >= _MIN_REQUESTS
        if is_check or is_recent or at == len(totals) - 1:
            starts.append(at + 1)
            checks.append(is_check)
            cut, checked = total, total if is_check else checked
    return np.array(starts[:-1]), np.array(checks)


def adjustment_of(
    variance_sums: VarianceSums, names: Sequence[str], kinds: int
) -> Adjustment | None:
    if kinds == KINDS or not variance_sums.products:
        return None
    none = np.zeros((WIDTH + 2, WIDTH + 2))
    return adjustment(np.array([variance_sums.products.get(name, none) for name in names]))


def minus_context(sums: Floats, fitted: Adjustment) -> Floats:
    found = sums[:KINDS].copy()
    found[WY] -= np.tensordot(fitted.slopes, sums[KINDS:], 1) - fitted.usual * sums[W]
    return found


def minus_level(sums: Floats, own: Floats, share: float) -> Floats:
    """Subtract a share of each period's level from `sums[kind, period, …]`, to remove the noise
    that drift would add.

    The level is the mean of `own[kind, period]` just before the period, so the period's own draws
    cannot have affected it. The first few periods have nothing before them, and use their joint
    mean.
    """
    counts, totals = (np.concatenate([[0], own[kind].cumsum()]) for kind in (PLAYED, Y))
    first = min(int(counts.searchsorted(_LEVEL_OUTCOMES / 4)), len(counts) - 1)
    ends = np.maximum(np.arange(len(counts) - 1), first)
    starts = np.maximum(counts.searchsorted(counts[ends] - _LEVEL_OUTCOMES, "right") - 1, 0)
    levels = divide(totals[ends] - totals[starts], counts[ends] - counts[starts])
    return shifted(sums, share * levels.reshape(-1, *[1] * (sums.ndim - 2)))


@dataclass(frozen=True)
class PeriodTable:
    """One outcome's sums by period, for the periods that a verdict may use."""

    tally: Tally
    checks: Bools
    """For each period, whether a claim may be proven at its end."""
    origin: float
    sign: int
    """1 if a higher outcome is better, and -1 if a lower one is."""
    variance_sums: VarianceSums
    is_signed: bool
    finished: Finished

    @property
    def arms(self) -> list[str]:
        return self.tally.arms

    @cached_property
    def own(self) -> Floats:
        """`[kind, period, arm]`: each arm's sums over all the requests that offered it."""
        return self.tally.own[:, :KINDS].transpose(1, 0, 2)

    @cached_property
    def adjustment(self) -> Adjustment | None:
        return adjustment_of(self.variance_sums, self.arms, self.tally.plays.shape[1])

    @cached_property
    def outcomes(self) -> Floats:
        """The number of outcomes of the learner's decisions, up to the end of each period."""
        found: Floats = self.own[PLAYED].sum(axis=1).cumsum()
        return found

    @cached_property
    def recent(self) -> int:
        """The period in which the last quarter of the outcomes begins."""
        counts = self.outcomes
        return int(counts.searchsorted((1 - _RECENT_SHARE) * counts[-1])) if len(counts) else 0

    @property
    def decisions(self) -> Floats:
        """How many requests had been made by the end of each period."""
        return np.maximum.accumulate(self.tally.bounds[:, HIGHEST]) + 1.0

    def has_reached(self, decisions: int) -> bool:
        return self.finished.number >= decisions

    def start_of(self, period: int) -> Instant:
        return int(self.tally.bounds[period, FIRST])

    def end_of(self, period: int) -> Instant:
        return int(self.tally.bounds[period, LAST])

    def offered(self, start: int = 0) -> list[str]:
        offers = self.own[OFFERED, start:].sum(axis=0)
        return [arm for arm, count in zip(self.arms, offers, strict=True) if count > 0]

    def compare(self, arm: str, rivals: Sequence[str]) -> Comparison:
        place, others = self.arms.index(arm), places(rivals, self.arms)
        sides, unexplained = self.sides(place, others), np.ones(len(self.arms))
        if fitted := self.adjustment:
            unexplained = fitted.unexplained
        inflation = self.variance_sums.clusters.of_gaps(arm, rivals)
        left = unexplained[place], unexplained[others]
        return OutcomeComparison(
            *sides, self.sign, left, inflation, bool(self.variance_sums.products)
        )

    def sides(self, arm: int | Ints, others: Ints) -> tuple[Floats, Floats]:
        """The weighted sums `[kind, period, pair]` of both sides of each pair: `arm`, and then the
        rival from `others`."""
        plays, arms = self.tally.plays, np.broadcast_to(arm, others.shape)
        is_paired = plays.shape[3] > 1
        mine = plays[:, :, arms, others * is_paired].transpose(1, 0, 2)
        theirs = plays[:, :, others, arms * is_paired].transpose(1, 0, 2)
        own, share = self.own[:, :, np.unique(arms)].sum(axis=2), 1.0
        if fitted := self.adjustment:
            mine, theirs = minus_context(mine, fitted), minus_context(theirs, fitted)
            # A strong context may include the time, and drift must not be subtracted twice.
            share = max(1 - fitted.explained / _CONTEXT_IN_PLACE_OF_LEVEL, 0)
        mine, theirs = (
            minus_level(mine[:KINDS], own, share),
            minus_level(theirs[:KINDS], own, share),
        )
        together, always = mine[OFFERED], self.tally.always_offered()
        if not is_paired:
            together = together * always[:, arms] * always[:, others]
        weights = divide(together, mine[INVERSE] + theirs[INVERSE])
        mine[PLAYED:], theirs[PLAYED:] = (side[PLAYED:] * (weights > 0) for side in (mine, theirs))
        return weighted(mine, weights), weighted(theirs, weights)

    def means(self, boundary: Boundary, start: int = 0) -> dict[str, Interval]:
        """Each arm's mean outcome if it had been played in every request that offered it."""
        sums = self.own[:, start:].sum(axis=1)
        effects = self.variance_sums.clusters.of_means(self.arms)
        means, intervals = mean_intervals(sums, self.origin, effects, boundary, self.is_signed)
        is_known = (sums[PLAYED] >= _MIN_OUTCOMES) & (means.size >= _MIN_SIZE) & (means.error > 0)
        return {arm: intervals[at] for at, arm in enumerate(self.arms) if is_known[at]}
