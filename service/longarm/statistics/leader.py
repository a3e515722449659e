"""Which arm leads now, and what is proven about its lead. Higher outcomes are better here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from longarm.common.instants import Instant
from longarm.statistics import changes
from longarm.statistics.arm_sums import OFFERED, PLAYED, places
from longarm.statistics.comparisons import Pairs, Table
from longarm.statistics.intervals import ALPHA, Array, Estimate, deviations, divide

Flags = NDArray[np.bool_]

LEAST_SIZE = 20
"""With fewer effective outcomes of an arm, nothing is proven about it."""

_AFTER_A_CHANGE = 20
"""The moment of a change was picked from about this many, so what follows it needs more proof."""
_MOST_SWITCHES = 4
_MOST_TIED = 10
_RECENT_SHARE = 0.25
_NO_CHANCE = 0.05
"""Effective outcomes of a rival in that share of the run, below which a proof has gone stale."""


@dataclass(frozen=True)
class Lead:
    """One arm against its rivals. The arrays have a place for each rival."""

    table: Table
    arm: str
    rivals: Sequence[str]
    unseen: Sequence[str]
    """Rivals that no request with an outcome has offered yet."""
    pairs: Pairs
    mature: int
    """Periods from this one on still wait for outcomes. They can cast doubt, but prove nothing."""
    alpha: float

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        return changes.since_last_change(self.pairs)

    @cached_property
    def gaps(self) -> Estimate:
        """How far the arm is ahead of each rival, since that last changed."""
        counted = changes.from_period(self.starts, len(self.table.periods))
        counted[self.mature :] = 0
        return self.pairs.gaps(counted)

    @cached_property
    def alphas(self) -> Array:
        return np.where(self.starts > 0, self.alpha / _AFTER_A_CHANGE, self.alpha)

    @cached_property
    def radii(self) -> Array:
        known = (self.gaps.size >= LEAST_SIZE) & (self.gaps.error > 0)
        return np.where(known, self.gaps.radius(self.alphas), np.inf)

    @property
    def beaten(self) -> Flags:
        return self.gaps.value > self.radii

    @cached_property
    def in_doubt(self) -> bool:
        """The latest outcomes speak against it."""
        place = self.table.arms.index(self.arm)
        return changes.lately_behind(
            self.pairs, self.starts, recent_period(self.table)
        ) or changes.fell_alone(self.table, place, self.pairs, self.gaps, self.starts)

    @property
    def was_proven(self) -> bool:
        return bool(self.rivals) and not self.unseen and bool(self.beaten.all())

    @property
    def is_proven(self) -> bool:
        return self.was_proven and not self.in_doubt and not self.untried()

    def tied_with(self, tolerance: float | None) -> list[str]:
        """Where the best arms are proven to be within `tolerance` of each other, the other ones."""
        if tolerance is None or self.unseen:
            return []
        tied = self._within(tolerance)
        names = [name for name, is_tied in zip(self.rivals, tied, strict=True) if is_tied]
        if not (self.beaten | tied).all() or len(names) > _MOST_TIED:
            return []
        for first, second in combinations(names, 2):
            if not lead_of(first, self.table, [second], self.mature, self.alpha)._within(tolerance):
                return []
        return [] if self._has_moved(tolerance) else names

    def may_trail(self, chance: float) -> bool:
        """Whether a rival is so far ahead that luck would do this only with the given chance."""
        z = NormalDist().inv_cdf(1 - chance / max(len(self.rivals), 1))
        return bool(((self.gaps.size >= 1) & (self.gaps.value < -self.gaps.margin(z))).any())

    def overtaken(self) -> list[tuple[str, Instant]]:
        """Rivals that were proven ahead until a change not long ago, and when that was."""
        if not self.starts.any():
            return []
        periods, counts = self.table.periods, self.table.own[PLAYED].sum(axis=1)
        before = self.pairs.gaps(1 - changes.from_period(self.starts, len(periods)))
        led = (before.size >= LEAST_SIZE) & (before.value < -before.radius(self.alpha))
        lately = counts.cumsum()[self.starts] > _RECENT_SHARE * counts.sum()
        found = np.flatnonzero(led & lately & (self.gaps.value > 0)).tolist()
        return [(self.rivals[at], periods[self.starts[at]].start) for at in found]

    def untried(self, below: float = _NO_CHANCE) -> list[str]:
        """Rivals that had so little chance lately that a change in them would not show."""
        recent = self.pairs.information[recent_period(self.table) :].sum(axis=0)
        return [name for name, size in zip(self.rivals, recent, strict=True) if size < below]

    def gain_over(self, rival: str) -> float:
        """How much better than that rival the arms as played should have done, by the gaps."""
        played = self.table.own[PLAYED].sum(axis=0)
        behind = played[places(self.rivals, self.table.arms)] @ self.gaps.value / played.sum()
        return float(self.gaps.value[self.rivals.index(rival)] - behind)

    def never_together(self) -> list[str]:
        """Rivals that were not offered beside it, or among too many changing arms to keep track."""
        offers = self.pairs.information.sum(axis=0)
        return [name for name, size in zip(self.rivals, offers, strict=True) if not size]

    def outcomes_needed(self, tolerance: float | None) -> float | None:
        """Until every rival is beaten or tied, if the gaps and the spread of traffic stay."""
        gaps, recent = self.gaps, recent_period(self.table)
        played = self.table.own[PLAYED, recent:].sum()
        rates = divide(self.pairs.information[recent:].sum(axis=0), played)
        # A gap within its own error says nothing about how long it will take.
        targets = np.where(gaps.value > gaps.error, gaps.value, 0.0)
        if tolerance is not None:
            targets = np.maximum(targets, tolerance - np.abs(gaps.value))
        if self.unseen or not self.rivals or ((gaps.size < 5) | (targets <= 0)).any():
            return None
        sizes = sizes_needed(gaps, targets, self.alphas)
        counted = changes.from_period(self.starts, len(self.table.periods))
        more = (self.pairs.information * counted).sum(axis=0) * (sizes / gaps.size - 1)
        return float(np.maximum(more / np.maximum(rates, 1e-12), 0).max())

    def _within(self, tolerance: float) -> Flags:
        return np.abs(self.gaps.value) + self.radii <= tolerance

    def _has_moved(self, tolerance: float) -> bool:
        _, since = self.pairs.splits(changes.from_period(self.starts, len(self.table.periods)))
        apart = np.abs(since.value) - since.margin(2.0) > tolerance
        return bool((apart & (since.size >= 1) & self._within(tolerance)).any())


def sizes_needed(now: Estimate, targets: Array, alpha: Array | float = ALPHA) -> Array:
    """The size at which an estimate's radius will have shrunk to its target."""
    sizes = now.size
    for _ in range(5):
        z = deviations(sizes, alpha)
        # The radius is a/√n + b/n, which is a quadratic in 1/√n.
        a, b = z * now.error * np.sqrt(now.size), (z * z - 1) / 6 * now.skew
        sizes = np.maximum(
            ((a + np.sqrt(a * a + 4 * b * targets)) / (2 * targets)) ** 2, LEAST_SIZE
        )
    return sizes


def lead_of(
    arm: str, table: Table, rivals: Collection[str], mature: int, alpha: float = ALPHA
) -> Lead:
    """`arm` must be in the table."""
    known = set(table.arms)
    seen = [name for name in rivals if name in known and name != arm]
    pairs = table.pairs(table.arms.index(arm), places(seen, table.arms))
    return Lead(
        table, arm, seen, [name for name in rivals if name not in known], pairs, mature, alpha
    )


def find_lead(
    table: Table, arms: Collection[str], mature: int, alpha: float = ALPHA
) -> Lead | None:
    """Starts from the arm played most lately, and moves on while another is ahead of it."""
    played = dict(
        zip(table.arms, table.own[PLAYED, recent_period(table) :].sum(axis=0), strict=True)
    )
    if not (seen := [name for name in arms if name in played]):
        return None
    lead = lead_of(max(seen, key=played.__getitem__), table, arms, mature, alpha)
    for _ in range(_MOST_SWITCHES):
        gaps = lead.gaps
        behind = divide(gaps.value, gaps.error) * (gaps.size >= 5)
        if not lead.rivals or behind.min() >= 0:
            break
        lead = lead_of(lead.rivals[int(behind.argmin())], table, arms, mature, alpha)
    return lead


def offered_lately(table: Table) -> list[str]:
    offers = table.own[OFFERED, recent_period(table) :].sum(axis=0)
    return [name for name, count in zip(table.arms, offers, strict=True) if count]


def recent_period(table: Table) -> int:
    """The period in which the last quarter of the outcomes begins."""
    counts = np.cumsum([period.count for period in table.periods])
    return int(counts.searchsorted((1 - _RECENT_SHARE) * counts[-1])) if len(counts) else 0
