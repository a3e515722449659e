"""The reader that measures how long feedback takes, to tell late outcomes from lost ones."""

import math
from collections import Counter
from typing import Any

import numpy as np
from msgspec import Struct, convert

from longarm.common.instants import SECOND, Instant
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.statistics.timeline import MAX_BUCKETS

MOST_ARMS = 50
"""With more arms than this, counts are not kept by arm. The traffic's timeline has the same cap."""
ANY_ARM = ""
PARTS = 1_024
"""Fractional counts are stored as whole multiples of 1/`PARTS`, so that they sum exactly."""

_STEPS_TO_A_DOUBLING = 4
_NEARLY_ALL = 0.99
_ALLOWANCE = 1.5


class Answered(Struct):
    """Counts of settled decisions by when they were made, bucketed like the traffic's timeline."""

    width: int = SECOND
    counts: dict[tuple[Instant, str], int] = {}
    """Keyed by the start of the bucket and by the arm."""
    is_by_arm: bool = True
    unsampled: dict[tuple[Instant, str], int] = {}
    """The further decisions that sampled outcomes stand for, times `PARTS`, with the same keys."""
    heaviest: float = 1.0
    """The largest sampling weight of any outcome."""

    def add(self, times: list[Instant], arms: list[str], weights: list[float] | None) -> None:
        keys = list(zip(times, arms if self.is_by_arm else [ANY_ARM] * len(arms), strict=True))
        for key, weight in zip(keys, weights, strict=True) if weights else ():
            if weight > 1:
                self.unsampled[key] = self.unsampled.get(key, 0) + round(PARTS * (weight - 1))
                self.heaviest = max(self.heaviest, weight)
        new = Counter(keys)
        is_known = new.keys() <= self.counts.keys()
        for key, count in new.items():
            self.counts[key] = self.counts.get(key, 0) + count
        if not is_known:
            self._shrink()

    def _shrink(self) -> None:
        starts, arms = map(set, zip(*self.counts, strict=True))
        before = self.width, self.is_by_arm
        self.is_by_arm &= len(arms) <= MOST_ARMS
        while len({start // self.width for start in starts}) > MAX_BUCKETS:
            self.width *= 2
        if before != (self.width, self.is_by_arm):
            self.counts, self.unsampled = self._joined(self.counts), self._joined(self.unsampled)

    def _joined(self, counts: dict[tuple[Instant, str], int]) -> dict[tuple[Instant, str], int]:
        joined = Counter[tuple[Instant, str]]()
        for (start, arm), count in counts.items():
            joined[start - start % self.width, arm if self.is_by_arm else ANY_ARM] += count
        return dict(joined)


class Waits(Reader):
    name = "waits"
    version = 2
    checkpoint_every = 256

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self._lengths: Counter[int] = Counter()
        self.answered = Answered()

    def take(self, entries: Entries) -> None:
        if not len(entries := entries.where(entries.settles)):
            return
        made_at = entries.made_at
        weights = entries.weights().tolist() if entries.are_sampled else None
        self.answered.add((made_at - made_at % self.answered.width).tolist(), entries.arm, weights)
        # Decisions that wait for their window always take the same time, so they are left out.
        waits = (entries.settled_at - made_at)[~entries.waits_for_window]
        steps = np.ceil(_STEPS_TO_A_DOUBLING * np.log2(np.maximum(waits, 1)))
        if weights:
            steps = steps.repeat(np.rint(weights).astype(int)[~entries.waits_for_window])
        self._lengths.update(steps.astype(int).tolist())

    def overdue_after(self) -> int:
        """The wait after which an outcome is overdue: well past the time that nearly all take."""
        left = _NEARLY_ALL * self._lengths.total()
        for step in sorted(self._lengths):
            if (left := left - self._lengths[step]) <= 0:
                return math.ceil(_ALLOWANCE * 2 ** (step / _STEPS_TO_A_DOUBLING)) if step else 0
        return 0

    def dump(self) -> Any:
        return dict(self._lengths), self.answered

    def restore(self, state: Any) -> None:
        lengths, self.answered = convert(state, tuple[dict[int, int], Answered])
        self._lengths = Counter(lengths)
