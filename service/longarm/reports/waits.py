"""The reader that keeps how long feedback takes, so that a late outcome is told from a lost one."""

import math
from typing import Any

from msgspec import convert

from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.statistics.timeline import ClosedBuckets, Timeline

_STEPS_TO_A_DOUBLING = 4
_NEARLY_ALL = 0.99
_ALLOWANCE = 1.5


class Waits(Reader):
    name = "waits"
    checkpoint_every = 256

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self._lengths: dict[int, int] = {}
        self.answered = Timeline()
        """Settled decisions by arm, at the time when they were made."""
        self.buckets: ClosedBuckets = {}

    def take(self, entries: Entries) -> None:
        for decision in entries.where(entries.settles).decisions:
            # Those that wait for their window all take equally long, whatever their outcome.
            if not decision.waits_for_window and decision.settled_at is not None:
                wait = max(decision.settled_at - decision.made_at, 1)
                step = math.ceil(_STEPS_TO_A_DOUBLING * math.log2(wait))
                self._lengths[step] = self._lengths.get(step, 0) + 1
                self.answered.move_to(decision.made_at, self.buckets)
                self.answered.add(decision.arm, 1)

    def overdue_after(self) -> int:
        """Well over the time within which nearly all feedback has come."""
        left = _NEARLY_ALL * sum(self._lengths.values())
        for step in sorted(self._lengths):
            if (left := left - self._lengths[step]) <= 0:
                return round(_ALLOWANCE * 2 ** (step / _STEPS_TO_A_DOUBLING))
        return 0

    def dump(self) -> Any:
        return self._lengths, self.answered, self.buckets

    def restore(self, state: Any) -> None:
        parts = convert(state, tuple[dict[int, int], Timeline, ClosedBuckets])
        self._lengths, self.answered, self.buckets = parts
