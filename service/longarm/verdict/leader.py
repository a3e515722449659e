"""Finds the leading arm, and tests whether it is proven better than its rivals.

The claim is that the leader was better than each rival on average, from `since` to `until`. The
claim stands from the check that proved it until there is evidence of a change.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from longarm.common.arrays import Bools, Floats
from longarm.common.instants import Instant
from longarm.verdict.boundary import Boundary
from longarm.verdict.changes import CHANGE, DOUBT, ChangePoint, ChangeTest, collapse
from longarm.verdict.comparison import LEAST_SIZE, Comparison, is_known
from longarm.verdict.estimates import Estimate, Interval, divide
from longarm.verdict.posterior import posterior
from longarm.verdict.sums import PLAYED
from longarm.verdict.table import PeriodTable

_MAX_CHANGES = 4
_MAX_SWITCHES = 3
_MIN_SIZE_TO_FORECAST = 5
_CHANGE_POINTS_TRIED = 10
"""A change point is picked from about this many candidates, so α is divided by this after it."""
_SELDOM = 0.1
"""A rival is seldom tried if its plays are under this share of the leader's."""


@dataclass(frozen=True)
class LeaderComparison:
    """One arm compared with its rivals. The arrays have one element for each rival."""

    table: PeriodTable
    arm: str
    rivals: Sequence[str]
    unseen: Sequence[str]
    """Rivals that have not yet been offered in any request that has an outcome."""
    boundary: Boundary
    changes: Sequence[ChangePoint] = ()

    @property
    def start(self) -> int:
        """The first period that counts. Everything before the latest change is left out."""
        return self.changes[-1].period if self.changes else 0

    @cached_property
    def comparison(self) -> Comparison:
        return self.table.compare(self.arm, self.rivals).since(self.start)

    @property
    def gaps(self) -> Estimate:
        """How much better the arm is than each rival."""
        return self.comparison.gaps

    @cached_property
    def change_test(self) -> ChangeTest:
        return ChangeTest(self.comparison)

    @property
    def since(self) -> Instant:
        compared = np.flatnonzero(self.comparison.information.any(axis=1))
        return self.table.start_of(self.start + (int(compared[0]) if len(compared) else 0))

    @property
    def until(self) -> Instant:
        """The time of the check at which the last rival was beaten."""
        values, radii = self._checked
        check = int((values > radii).argmax(axis=0).max())
        return self.table.end_of(self.start + int(np.flatnonzero(self._checks)[check]))

    @cached_property
    def beaten(self) -> Bools:
        """The rivals whose gap passed the boundary at some check, and is still positive."""
        values, radii = self._checked
        found: Bools = (values > radii).any(axis=0) & (self.gaps.value > 0)
        return found

    @property
    def is_proven(self) -> bool:
        return bool(self.rivals) and not self.unseen and bool(self.beaten.all())

    @property
    def has_evidence(self) -> bool:
        return bool(((self.gaps.size >= 1) & (self.gaps.error > 0)).any())

    @cached_property
    def doubted(self) -> Bools:
        """Rivals whose latest outcomes hint at a change."""
        change_test = self.change_test
        strength = np.maximum(
            change_test.strength(DOUBT), change_test.strength(CHANGE, least_size=0)
        )
        hints = (strength > 1) & (change_test.after.value < 0)
        found: Bools = hints.sum(axis=0) > 0
        return found

    @cached_property
    def radii(self) -> Floats:
        """The half-widths of the gaps' intervals. They are infinite while outcomes are too few."""
        return np.where(is_known(self.gaps), self._own_boundary.radius(self.gaps), np.inf)

    @property
    def risk(self) -> float | None:
        """An upper confidence bound on how far this arm is behind the best arm."""
        if self.unseen or not self.rivals:
            return None
        worst = np.where(self.beaten, 0, self.radii - self.gaps.value).max()
        return max(float(worst), 0.0) if np.isfinite(worst) else None

    def intervals(self) -> dict[str, Interval]:
        """The intervals of the gaps, by rival. They all hold together at 1 − α."""
        gaps, found = self.gaps, {}
        radii = self._own_boundary.shared_by(len(self.rivals)).radius(gaps)
        for at in np.flatnonzero(is_known(gaps)).tolist():
            interval = Interval.around(gaps.value[at], radii[at])
            found[self.rivals[at]] = interval.not_below_zero() if self.beaten[at] else interval
        return found

    def best_probabilities(self) -> dict[str, float]:
        found = posterior(self.comparison, len(self.unseen)).best_probabilities()
        return dict(zip([self.arm, *self.rivals, *self.unseen], found.tolist(), strict=True))

    def tied_with(self, tolerance: float | None) -> list[str]:
        """The rivals that are proven to be within `tolerance` of this arm. The list is empty unless
        all the other rivals are beaten."""
        if tolerance is None or self.unseen:
            return []
        values, radii = self._checked
        is_near = (np.abs(values) + radii <= tolerance).any(axis=0)
        is_near &= np.abs(self.gaps.value) <= tolerance
        if not (self.beaten | is_near).all():
            return []
        is_near &= ~(self.change_test.strength(CHANGE) > 1).any(axis=0)
        return self._named(is_near) if (self.beaten | is_near).all() else []

    def at_the_planned_end(self) -> tuple[list[str], float] | None:
        """After the planned end: the unbeaten rivals, and a bound on the size of their gaps."""
        planned = self._own_boundary.planned
        decisions = self.table.decisions[self.start :][self._checks]
        if planned is None or self.unseen or not self.table.has_reached(planned):
            return None
        if not (due := decisions <= planned).any() or self.beaten.all():
            return None
        values, radii = (part[np.flatnonzero(due)[-1]] for part in self._checked)
        most = float((np.abs(values) + radii)[~self.beaten].max())
        return (self._named(~self.beaten), most) if np.isfinite(most) else None

    def may_trail(self, probability: float) -> bool:
        """Whether some rival is further ahead than noise would put it with this probability."""
        z = NormalDist().inv_cdf(1 - probability / max(len(self.rivals), 1))
        return bool(((self.gaps.size >= 1) & (self.gaps.value < -self.gaps.margin(z))).any())

    def untried(self) -> list[str]:
        """Rivals whose recent probabilities were so low that a change in them would not show."""
        recent = max(self.table.recent - self.start, 0)
        return self._named(self.comparison.information[recent:].sum(axis=0) < 1)

    def seldom_tried(self) -> list[str]:
        """Rivals with so small a share lately that even a reversal of their gap would not have
        shown within the recent outcomes."""
        recent = max(self.table.recent, self.start)
        played = dict(
            zip(self.table.arms, self.table.own[PLAYED, recent:].sum(axis=0), strict=True)
        )
        is_rare = np.array([played[arm] < _SELDOM * played[self.arm] for arm in self.rivals], bool)
        latest = self.comparison.endings()[recent - self.start]
        return self._named(is_rare & (latest.margin(CHANGE) > 2 * np.abs(self.gaps.value)))

    def never_together(self) -> list[str]:
        """Rivals that were never offered together with this arm, or only among more changing arms
        than are tracked in pairs."""
        return self._named(self.comparison.information.sum(axis=0) <= 0)

    def gain_over(self, rival: str) -> float:
        """The gain of the arms as they were played over always playing `rival`, going by the
        gaps."""
        played = dict(zip(self.table.arms, self.table.own[PLAYED].sum(axis=0), strict=True))
        behind = np.array([played[arm] for arm in self.rivals]) @ self.gaps.value
        return float(self.gaps.value[self.rivals.index(rival)] - behind / sum(played.values()))

    def outcomes_needed(self, tolerance: float | None) -> float | None:
        """The further outcomes needed until every rival is beaten or tied, if the gaps and the
        shares of traffic stay as they are."""
        open_, recent = ~self.beaten, max(self.table.recent, self.start)
        gaps, information = self.gaps[open_], self.comparison.information[:, open_]
        # A gap that is smaller than its standard error says nothing about how long a proof takes.
        targets = np.where(gaps.value > gaps.error, gaps.value, 0.0)
        if tolerance is not None:
            targets = np.maximum(targets, tolerance - np.abs(gaps.value))
        if (
            self.unseen
            or not open_.any()
            or ((gaps.size < _MIN_SIZE_TO_FORECAST) | (targets <= 0)).any()
        ):
            return None
        growth = self._own_boundary.growth_needed(gaps, targets, self.table.decisions[-1])
        growth = np.maximum(growth, LEAST_SIZE / gaps.size)
        played = self.table.own[PLAYED, recent:].sum()
        rates = divide(information[recent - self.start :].sum(axis=0), played)
        more = information.sum(axis=0) * (growth - 1) / np.maximum(rates, 1e-12)
        return float(np.maximum(more, 0).max())

    @property
    def _own_boundary(self) -> Boundary:
        return (
            Boundary(self.boundary.alpha / _CHANGE_POINTS_TRIED) if self.changes else self.boundary
        )

    @property
    def _checks(self) -> Bools:
        """The periods at whose ends the gaps are checked. After a change every period is used,
        because late in a long run the next regular check would be far off."""
        checks = self.table.checks[self.start :].copy()
        checks[:-1] |= bool(self.changes)
        return checks

    @cached_property
    def _checked(self) -> tuple[Floats, Floats]:
        decisions = self.table.decisions[self.start :]
        return self.comparison.checked(self._own_boundary, self._checks, decisions)

    def _named(self, rivals: Bools) -> list[str]:
        return [self.rivals[at] for at in np.flatnonzero(rivals).tolist()]


def compare_with_rivals(
    arm: str,
    table: PeriodTable,
    arms: Collection[str],
    boundary: Boundary,
    changes: Sequence[ChangePoint] = (),
) -> LeaderComparison:
    """Compare `arm`, which must be in the table, with the other `arms`."""
    known = set(table.offered())
    rivals = [name for name in arms if name in known and name != arm]
    return LeaderComparison(
        table, arm, rivals, [name for name in arms if name not in known], boundary, changes
    )


def find_leader(
    table: PeriodTable, arms: Collection[str], boundary: Boundary
) -> LeaderComparison | None:
    """The arm that seems best since the latest change."""
    leader = _leader(table, arms, boundary, [])
    while leader and len(leader.changes) < _MAX_CHANGES and (change := _next_change(leader)):
        later = _leader(table, arms, boundary, [*leader.changes, change])
        # A change in the winner's favour is no reason to withdraw its proof.
        if leader.is_proven and change.rival == leader.arm and not (later and later.is_proven):
            break
        leader = later
    return leader


def _leader(
    table: PeriodTable, arms: Collection[str], boundary: Boundary, changes: list[ChangePoint]
) -> LeaderComparison | None:
    """Search for the best arm. The search starts at the most played arm, because its gaps to all
    the others are the most precise."""
    start = changes[-1].period if changes else 0
    played = dict(zip(table.arms, table.own[PLAYED, start:].sum(axis=0), strict=True))
    if not (seen := [name for name in arms if played.get(name, 0) > 0]):
        return None
    leader = compare_with_rivals(max(seen, key=played.__getitem__), table, arms, boundary, changes)
    for _ in range(_MAX_SWITCHES):
        if not (
            best := posterior(leader.comparison).likeliest(
                [played[arm] > 0 for arm in (leader.arm, *leader.rivals)]
            )
        ):
            break
        leader = compare_with_rivals(leader.rivals[best - 1], table, arms, boundary, changes)
    return leader


def _next_change(leader: LeaderComparison) -> ChangePoint | None:
    fallen = collapse(leader.table, leader.start)
    if fallen and fallen.arm in (leader.arm, *leader.rivals):
        return fallen
    if not (
        found := leader.change_test.strongest(only_advantages=True)
        or leader.change_test.strongest()
    ):
        return None
    before, pair = leader.change_test.before[found], (leader.arm, leader.rivals[found[1]])
    ahead, behind = pair if before.value > 0 else pair[::-1]
    was_ahead = bool(abs(before.value) > before.margin(DOUBT))
    return ChangePoint(leader.start + found[0] + 1, ahead, behind, was_ahead=was_ahead)
