"""The sums, for each arm in one period, from which any two arms can be compared.

With w = 1/p, where p is the chance that the played arm had, and y its outcome, they are Σw, Σwy,
Σw², Σw²y, Σw²y², Σ1, Σy, Σy² and Σy³ over the requests that played the arm; and Σ1 and Σ1/p over
those that offered it. The last shows where an arm had no chance, which its outcomes never could.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from longarm.statistics.intervals import Array
from longarm.statistics.periods import Places

OFFERED, INVERSE, W, WY, W2, W2Y, W2Y2, PLAYED, Y, Y2, Y3 = range(KINDS := 11)

SMALLEST_PROBABILITY = 1e-12


class Play(Struct, frozen=True):
    """One choice of a learner, and how it went."""

    arms: tuple[str, ...]
    probabilities: Sequence[float]
    played: int
    outcome: float
    times: int = 1
    """-1 takes back one that was counted."""


class Limits(NamedTuple):
    arms: int
    """The most played ones are kept."""
    paired_arms: int
    """Where requests offer different arms, sums are kept for each pair, up to this many arms."""


class ArmSums(Struct, array_like=True, frozen=True):
    arms: list[str]
    sums: Array
    """`[kind, a, b]` is a's sum over the requests that offered b too. Where all of them offered the
    same arms, the last axis has length 1."""
    comparable: bool
    """False where offers differed among too many arms. Then only each arm's own sums are known."""
    limits: Limits

    @property
    def own(self) -> Array:
        """`[kind, a]`"""
        return self.sums[:, :, 0] if self.sums.shape[2] == 1 else self.sums.diagonal(0, 1, 2)

    def __add__(self, other: Self) -> Self:
        comparable, limits = self.comparable and other.comparable, self.limits
        if self.arms == other.arms:
            both = self.sums + other.sums if comparable else (self.own + other.own)[:, :, None]
            return type(self)(self.arms, both, comparable, limits)

        arms = sorted({*self.arms, *other.arms})
        paired = comparable and len(arms) <= limits.paired_arms
        sums = np.zeros((KINDS, len(arms), len(arms) if paired else 1))
        for part in (self, other):
            at = places(part.arms, arms)
            if paired:
                sums[:, at[:, None], at] += part.sums
            else:
                sums[:, at, 0] += part.own
        if len(arms) > limits.arms:
            kept = np.sort(np.argsort(-sums[PLAYED, :, 0], kind="stable")[: limits.arms])
            arms, sums = [arms[at] for at in kept], sums[:, kept]
        return type(self)(arms, sums, paired, limits)


class Plays:
    """Some plays as arrays, to be summed by period or by segment."""

    def __init__(self, plays: Sequence[Play], most_arms: int) -> None:
        offers = {play.arms: [0] for play in plays}
        played_first = [play.arms[play.played] for play in plays]
        names = dict.fromkeys([*played_first, *(name for arms in offers for name in arms)])
        self._arms = sorted(list(names)[: max(most_arms, len(plays))])
        # Arms past the limit share a last column, which is then dropped.
        column = {name: at for at, name in enumerate(self._arms)}
        for arms in offers:
            offers[arms] = [column.get(name, -1) for name in arms]
        chances = np.full((len(plays), len(column) + 1), np.inf)
        rows = np.arange(len(plays)).repeat([len(play.arms) for play in plays])
        columns = np.fromiter(chain.from_iterable([offers[play.arms] for play in plays]), np.intp)
        given = chain.from_iterable([play.probabilities for play in plays])
        chances[rows, columns] = np.fromiter(given, float)
        self._inverse = 1 / np.maximum(chances[:, :-1], SMALLEST_PROBABILITY)
        self._played = np.array([column[name] for name in played_first], dtype=np.intp)
        weights = self._inverse[np.arange(len(plays)), self._played]
        self._times = np.array([play.times for play in plays])
        self._terms = self._times * played_terms(weights, np.array([one.outcome for one in plays]))

    def sums(self, rows: Places, limits: Limits) -> ArmSums:
        present = np.flatnonzero(self._inverse[rows].any(axis=0))
        inverse = self._inverse[np.ix_(rows, present)]
        offered, count = (inverse > 0).astype(float), len(present)
        is_same = bool(offered.all())
        paired = not is_same and count <= limits.paired_arms
        beside = offered if paired else np.ones((len(rows), 1))
        sums = np.zeros((KINDS, count, beside.shape[1]))
        counted = beside * self._times[rows, None]
        sums[OFFERED], sums[INVERSE] = offered.T @ counted, inverse.T @ counted
        played = self._played[rows] == present[:, None]
        sums[W:] = played @ (self._terms[:, rows, None] * beside)
        return ArmSums([self._arms[at] for at in present], sums, is_same or paired, limits)


def played_terms(w: Array, y: Array) -> Array:
    """The sums from `W` on, for one outcome each."""
    return np.array([w, w * y, w * w, w * w * y, (w * y) ** 2, np.ones_like(y), y, y * y, y**3])


def places(names: Sequence[str], among: Sequence[str]) -> Places:
    place = {name: at for at, name in enumerate(among)}
    return np.array([place[name] for name in names], dtype=np.intp)
