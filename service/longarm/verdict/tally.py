"""One outcome's sums by period, for a whole experiment or for one segment."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, field, structs

from longarm.common.arrays import Bools, Floats, Ints
from longarm.common.values import MAX_ARMS
from longarm.verdict.grid import Grid, grid_for
from longarm.verdict.rows import NO_GROUP, Observations
from longarm.verdict.sums import (
    INVERSE,
    KINDS,
    OFFERED,
    PLAYED,
    SMALLEST_PROBABILITY,
    W2,
    W,
    played_terms,
)

LOWEST, HIGHEST, FIRST, LAST = range(4)
"""The columns of `bounds`: a period's lowest and highest request number, and its first and last
time."""
COUNT, TOTAL, REPORTED, REQUESTS, UNSAMPLED = range(PLAIN_KINDS := 5)
"""The unweighted sums over all of an arm's decisions. `REPORTED` counts the outcomes that are not
the default, and `REQUESTS` counts a ranking once. Sampled outcomes stand for `UNSAMPLED` further
decisions, which `TOTAL` includes."""
TOPS, SUBJECTS = range(2)
"""The units besides decisions that the lift can be a mean over: rankings, and subjects."""

MOST_PAIRED_ARMS = 32
"""Where requests offer different arms, sums are kept for each pair of up to this many arms."""
MOST_SKETCHED_ARMS = 16
"""Sums for the context adjustment are kept for up to this many arms, or pairs of arms."""

_FEW_CHANGES = 8


class Tally(Struct, frozen=True):
    """Sums by period. Every array has one row for each period, the earliest first."""

    arms: list[str] = []
    bounds: Ints = field(default_factory=lambda: np.zeros((0, 4), np.int64))
    plain: Floats = field(default_factory=lambda: np.zeros((0, PLAIN_KINDS, 0)))
    """`[period, kind, arm]`"""
    plays: Floats = field(default_factory=lambda: np.zeros((0, KINDS, 0, 1)))
    """`[period, kind, a, b]`: arm a's sum over the requests that also offered arm b. The last axis
    has length 1 unless the arms on offer vary between requests. The kinds after `KINDS` are the
    sums of w times each column of the context's sketch."""
    groups: Floats = field(default_factory=lambda: np.zeros((0, KINDS, 0)))
    """`[period, kind, group]`, for the learner and the holdout, if there is one."""
    units: Floats = field(default_factory=lambda: np.zeros((0, 2, 0)))
    """`[period, kind, group]`"""
    size: int = 0
    """The most sums that any period has held. It decides how fine the grid is."""
    planned: int | None = None
    copies: int = 1
    """The number of tallies that share one size limit, as the segments of an experiment do."""

    def __len__(self) -> int:
        return len(self.bounds)

    @property
    def count(self) -> int:
        return round(float(self.plain[:, COUNT].sum()))

    @property
    def is_sampled(self) -> bool:
        return bool(self.plain[:, UNSAMPLED].any())

    @property
    def grid(self) -> Grid:
        return grid_for(self.size * self.copies, self.planned)

    @property
    def own(self) -> Floats:
        """`[period, kind, arm]`"""
        return self.plays[..., 0] if self.plays.shape[3] == 1 else self.plays.diagonal(0, 2, 3)

    def always_offered(self) -> Bools:
        """`[period, arm]`: whether every request offered the arm. Without sums for each pair, only
        such arms can be compared."""
        own = self.own
        found: Bools = own[:, OFFERED] > own[:, PLAYED].sum(axis=1, keepdims=True) - 0.5
        return found

    def where(self, periods: Bools) -> Self:
        if periods.all():
            return self
        return structs.replace(self, **{name: getattr(self, name)[periods] for name in _ARRAYS})

    def merged(self, order: Ints | slice, starts: Ints) -> Self:
        """Put the periods in this order, and merge those from each of `starts` up to the next."""
        sums = {name: np.add.reduceat(getattr(self, name)[order], starts) for name in _ARRAYS[1:]}
        return structs.replace(self, bounds=outer_bounds(self.bounds[order], starts), **sums)

    def with_rows(self, observed: Observations, origin: float, sketched: bool = False) -> "Tally":
        """Add outcomes. `origin` is subtracted so that a large mean does not swamp the variance."""
        if not len(observed):
            return self
        return self + _Block(observed, origin, sketched).tally(self)

    def __add__(self, other: "Tally") -> "Tally":
        if not (parts := [one for one in (self, other) if len(one)]):
            return self
        arms = _kept_arms(parts)
        is_paired = any(one.plays.shape[3] > 1 for one in parts) and len(arms) <= MOST_PAIRED_ARMS
        beside = len(arms) if is_paired else 1
        kinds = max(one.plays.shape[1] for one in parts)
        kinds = kinds if len(arms) * beside <= MOST_SKETCHED_ARMS else KINDS
        plain, plays = zip(*(_over(one, arms, kinds, beside) for one in parts), strict=True)
        whole = structs.replace(
            self,
            arms=arms,
            bounds=np.concatenate([one.bounds for one in parts]),
            plain=np.concatenate(plain),
            plays=np.concatenate(plays),
            groups=_stacked([one.groups for one in parts]),
            units=_stacked([one.units for one in parts]),
            size=max(self.size, other.size, kinds * len(arms) * beside),
        )
        bounds = whole.bounds
        latest = int(bounds[:, HIGHEST].max())
        return whole.merged(*whole.grid.periods(bounds[:, LOWEST], bounds[:, LAST], latest))


_ARRAYS = "bounds", "plain", "plays", "groups", "units"


def places(names: Sequence[str], among: Sequence[str]) -> Ints:
    """The index of each name in `among`."""
    place = {name: at for at, name in enumerate(among)}
    return np.array([place[name] for name in names], np.int64)


def outer_bounds(bounds: Ints, starts: Ints) -> Ints:
    found: Ints = np.maximum.reduceat(bounds, starts)
    found[:, [LOWEST, FIRST]] = np.minimum.reduceat(bounds[:, [LOWEST, FIRST]], starts)
    return found


def _kept_arms(parts: Sequence[Tally]) -> list[str]:
    """The arms of all the parts. Over the limit, those played longest ago are dropped."""
    arms = sorted({arm for one in parts for arm in one.arms})
    if len(arms) <= MAX_ARMS:
        return arms
    latest = np.zeros(len(arms), np.int64)
    for one in parts:
        own = ((one.plain[:, COUNT] > 0) * (1 + one.bounds[:, HIGHEST, None])).max(axis=0)
        np.maximum.at(latest, places(one.arms, arms), own)
    return [arms[at] for at in np.sort(np.argsort(-latest, kind="stable")[:MAX_ARMS])]


def _over(tally: Tally, arms: list[str], kinds: int, beside: int) -> tuple[Floats, Floats]:
    """The tally's `plain` and `plays`, rearranged for another list of arms."""
    if tally.arms == arms and tally.plays.shape[1::2] == (kinds, beside):
        return tally.plain, tally.plays
    known = set(arms)
    kept = np.flatnonzero([arm in known for arm in tally.arms])
    at, shared = places([tally.arms[one] for one in kept], arms), min(kinds, tally.plays.shape[1])
    plain, plays = (
        np.zeros((len(tally), PLAIN_KINDS, len(arms))),
        np.zeros((len(tally), kinds, len(arms), beside)),
    )
    plain[:, :, at] = tally.plain[:, :, kept]
    if beside == 1:
        plays[:, :shared, at, 0] = tally.own[:, :shared, kept]
    elif tally.plays.shape[3] > 1:
        plays[:, :shared, at[:, None], at] = tally.plays[:, :shared]
    else:
        always = tally.always_offered()
        is_known = always[:, :, None] & always[:, None] | np.eye(len(at), dtype=bool)
        plays[:, :shared, at[:, None], at] = tally.plays[:, :shared] * is_known[:, None]
    return plain, plays


def _stacked(arrays: Sequence[Floats]) -> Floats:
    """Concatenate along the periods, with zeros for kinds and groups that an array lacks."""
    shape = np.max([array.shape[1:] for array in arrays], axis=0)
    found, start = np.zeros((sum(map(len, arrays)), *shape)), 0
    for array in arrays:
        found[start : start + len(array), : array.shape[1], : array.shape[2]] = array
        start += len(array)
    return found


class _Block:
    """Builds the tally of one block of rows."""

    def __init__(self, observed: Observations, origin: float, sketched: bool) -> None:
        self._observed, self._rows = observed, observed.rows
        self._outcomes, self._times = observed.outcomes - origin, observed.multiplicity
        self._context = self._rows.context if sketched else self._rows.context[:, :0]

    def tally(self, like: Tally) -> Tally:
        rows, arms = self._rows, self._observed.arms
        size = max(like.size, KINDS * min(len(arms), MAX_ARMS))
        grid = grid_for(size * like.copies, like.planned)
        order, starts = grid.periods(rows.number, rows.made_at, int(rows.number.max()))
        self._periods, self._period = len(starts), np.empty(len(rows), np.int64)
        self._period[order] = starts.searchsorted(np.arange(len(rows)), "right") - 1
        bounds = np.array([rows.number, rows.number, rows.made_at, rows.made_at]).T
        outcomes, weights = self._observed.outcomes, self._observed.weights
        kinds = np.ones(len(rows)), outcomes * weights, outcomes != rows.default, rows.is_top
        terms = np.array([*kinds, weights - 1]) * self._times
        plain = self._summed(terms, slice(None), self._observed.played, len(arms))
        plays = self._plays(like.plays.shape[3] > 1)
        return Tally(arms, outer_bounds(bounds[order], starts), plain, plays, *self._groups(), size)

    def _summed(self, terms: Floats, rows: Bools | slice, columns: Ints, count: int) -> Floats:
        """Sum `terms[kind, row]` into `[period, kind, column]`."""
        cells, size = self._period[rows] * count + columns, self._periods * count
        sums = np.array([np.bincount(cells, kind, size) for kind in terms], float)
        return sums.reshape(len(terms), self._periods, count).transpose(1, 0, 2)

    def _terms(self, rows: Bools, weights: Floats, sketched: bool) -> Floats:
        """Each row's contribution to the kinds of sum from `W` on."""
        sampled = self._observed.weights[rows]
        terms = played_terms(weights := weights * sampled, self._outcomes[rows])
        terms[PLAYED - W :] *= sampled
        if sketched and self._context.size:
            terms = np.concatenate([terms, weights * self._context[rows].T])
        return terms * self._times[rows]

    def _plays(self, was_paired: bool) -> Floats:
        observed, chosen, count = self._observed, self._rows.is_play, len(self._observed.arms)
        offer, played, each = (
            self._rows.offer[chosen],
            observed.played[chosen],
            np.arange(chosen.sum()),
        )
        inverse = np.zeros((len(each), count + 1))  # The last column takes the padding.
        probabilities = np.maximum(self._rows.probabilities[chosen], SMALLEST_PROBABILITY)
        if len(observed.places) == 1:
            inverse[:, observed.places[0]] = 1 / probabilities
        else:
            inverse[each[:, None], observed.places[offer]] = 1 / probabilities
        inverse = inverse[:, :-1]
        offered = inverse > 0
        is_paired = count <= MOST_PAIRED_ARMS and (was_paired or self._offers_vary())
        beside = offered.T.astype(float) if is_paired else np.ones((1, len(each)))
        terms = self._terms(
            chosen, inverse[each, played], count * len(beside) <= MOST_SKETCHED_ARMS
        )
        plays = np.zeros((self._periods, W + len(terms), count, len(beside)))
        for at, counted in enumerate(beside):
            plays[:, W:, :, at] = self._summed(terms * counted, chosen, played, count)
        periods, sampled = self._period[chosen], observed.weights[chosen]
        multiplicity, inverse = self._times[chosen] * sampled, inverse * sampled[:, None]
        for period in set(periods.tolist()):
            own = periods == period
            counted = (beside[:, own] * multiplicity[own]).T
            plays[period, OFFERED] = offered[own].T @ counted
            plays[period, INVERSE] = inverse[own].T @ counted
        return plays

    def _offers_vary(self) -> bool:
        """Whether the arms on offer change often, rather than only when one is added or paused."""
        rows = self._rows
        if len(rows.offers) == 1:
            return False
        sets: dict[frozenset[str], int] = {}
        codes = np.array([sets.setdefault(frozenset(one), len(sets)) for one in rows.offers])
        offers = codes[rows.offer[rows.is_play]][rows.number[rows.is_play].argsort(kind="stable")]
        return bool(np.count_nonzero(np.diff(offers)) > _FEW_CHANGES)

    def _groups(self) -> tuple[Floats, Floats]:
        rows = self._rows
        if not (chosen := rows.group != NO_GROUP).any():
            return np.zeros((self._periods, KINDS, 0)), np.zeros((self._periods, 2, 0))
        group = rows.group[chosen].astype(np.int64)
        sums = self._summed(self._terms(chosen, np.ones(len(group)), True), chosen, group, 2)
        counts = sums[:, [PLAYED - W, W2 - W]]  # Each group's probability is constant, and cancels.
        multiplicity = (self._times * self._observed.weights)[chosen]
        units = np.array([rows.is_top[chosen], rows.is_first[chosen]]) * multiplicity
        return np.concatenate([counts, sums], axis=1), self._summed(units, chosen, group, 2)
