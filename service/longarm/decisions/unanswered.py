"""An experiment's decisions that have no outcome, by arm and by when they were made."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from longarm.common.arrays import Floats, Ints
from longarm.common.instants import Instant
from longarm.decisions.readers.waits import PARTS, Answered
from longarm.experiments.model import Experiment
from longarm.verdict.missing import Shortfall, shortfalls, silences


@dataclass(frozen=True)
class Unanswered:
    arms: list[str]
    starts: Ints
    width: int
    made: Floats
    """`[bucket, arm]`"""
    missing: Floats
    unsampled: Floats
    """The estimated number of `missing` outcomes that were left out by sampling."""
    rate: float
    """The lowest `sample_rate` that any outcome has had."""

    @classmethod
    def of(cls, experiment: Experiment, answered: Answered) -> Self:
        traffic = experiment.traffic
        arms, buckets = list(traffic.by_arm), traffic.timeline.buckets(experiment.buckets)
        totals = np.array([[traffic.missing.get(arm, 0) for arm in arms]], float)
        rate = 1 / answered.heaviest
        if not answered.is_by_arm or any(bucket.get("") for bucket in buckets.values()):
            # With this many arms, each arm's counts are known only for the whole run.
            made = np.array([list(traffic.by_arm.values())], float)
            width = experiment.state.last_made_at - experiment.created_at + 1
            starts_at, excused = np.array([experiment.created_at]), totals * (rate < 1)
            return cls(arms, starts_at, width, made, totals, excused, rate)
        width = max(traffic.timeline.width, answered.width)
        starts = sorted({start - start % width for start in buckets})
        rows, columns = ({key: at for at, key in enumerate(keys)} for keys in (starts, arms))
        made, settled, unsampled = np.zeros((3, len(starts), len(arms)))
        every = (((start, arm), n) for start, one in buckets.items() for arm, n in one.items())
        sources = every, answered.counts.items(), answered.unsampled.items()
        for table, counts in zip((made, settled, unsampled), sources, strict=True):
            for (start, arm), count in counts:
                if (row := rows.get(start - start % width)) is not None and arm in columns:
                    table[row, columns[arm]] += count
        # The earliest outcomes may only seem to be missing, because retention deleted them before a
        # rebuild. So the known total is assigned to the latest buckets first.
        later = np.minimum(np.maximum(made - settled, 0)[::-1].cumsum(axis=0), totals)
        missing = np.diff(later, axis=0, prepend=0)[::-1]
        return cls(arms, np.array(starts, np.int64), width, made, missing, unsampled / PARTS, rate)

    def between(self, start: Instant, end: Instant) -> Self:
        """Keep the buckets whose midpoints lie in this range."""
        middles = self.starts + self.width // 2
        kept = (start <= middles) & (middles < end)
        counts = self.made[kept], self.missing[kept], self.unsampled[kept]
        return type(self)(self.arms, self.starts[kept], self.width, *counts, self.rate)

    def shortfalls(self, due_before: Instant, on_their_way: float) -> dict[str, Shortfall]:
        """The arms that lose outcomes or have gone silent. Up to `on_their_way` outcomes may be
        late rather than lost, and those belong to decisions made since `due_before`."""
        is_young = self.starts + self.width > due_before
        unsure = np.minimum(self.missing, on_their_way) * is_young[:, None]
        is_due = self.starts <= due_before
        # Rescale as if every outcome had been sampled at the lowest rate, so that arms compare
        # fairly.
        answered = (self.made - self.missing + self.unsampled) * self.rate
        due, lost, unsure = self.made[is_due], (self.made - answered)[is_due], unsure[is_due]
        found = shortfalls(due, lost, unsure * self.rate, self.rate) | silences(due, lost, unsure)
        return {self.arms[at]: shortfall for at, shortfall in found.items()}
