"""One outcome's tallies for the most common values of one context key."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct, structs

from longarm.common.arrays import Ints
from longarm.verdict.rows import Observations
from longarm.verdict.tally import Tally

MOST_VALUES = 16
POOLED = -1
"""The label under which the rare values are pooled. Any other label is the hash of a value."""

_MAX_WAITING = 200
_MIN_SHOWN = 30
_MIN_SHARE = 0.01


class SegmentTallies(Struct, frozen=True):
    pooled: Tally
    tallies: dict[int, Tally] = {}
    waiting: dict[int, int] = {}
    """Counts of the most common pooled values. Such a value gets a tally of its own once it is
    clearly more common than the rarest value that has one."""
    since: dict[int, int] = {}
    """For each value that was promoted in that way, the first request in its own tally."""

    def common(self, known: Mapping[int, str]) -> list[int]:
        """The `known` labels that have enough traffic to be shown, the most common first."""
        counts = {label: tally.count for label, tally in self.tallies.items()}
        least = max(_MIN_SHOWN, _MIN_SHARE * (self.pooled.count + sum(counts.values())))
        shown = [label for label, count in counts.items() if count >= least and label in known]
        return sorted(shown, key=lambda label: (-counts[label], known[label]))

    def among(self, labels: Sequence[int]) -> dict[int, Tally]:
        """The tallies of these labels, followed by one tally that pools all the others."""
        pooled = sum(
            (one for label, one in self.tallies.items() if label not in labels), self.pooled
        )
        return {label: self.tallies.get(label, self._empty) for label in labels} | {POOLED: pooled}

    def with_rows(self, observed: Observations, labels: Ints, origin: float) -> "SegmentTallies":
        tallies, pooled = dict(self.tallies), self.pooled
        waiting, since = dict(self.waiting), dict(self.since)
        numbers, is_pooled = observed.rows.number, np.ones(len(labels), bool)
        is_change = np.isin(numbers, numbers[observed.multiplicity < 0])
        counts = {label: tally.count for label, tally in tallies.items()}
        found, at = np.unique(labels, return_inverse=True)
        news = dict(
            zip(found.tolist(), np.bincount(at, ~is_change).astype(int).tolist(), strict=True)
        )
        news.pop(POOLED, None)
        for label in sorted(news, key=lambda label: (label not in counts, -news[label])):
            if label not in tallies and len(tallies) == MOST_VALUES:
                waiting[label] = waiting.get(label, 0) + news[label]
                if not news[label] or waiting[label] <= 2 * min(counts.values()) + 2:
                    continue
                rarest = min(counts, key=counts.__getitem__)
                pooled += tallies.pop(rarest)
                del waiting[label], counts[rarest]
                since.pop(rarest, None)
                since[label] = int(numbers[(labels == label) & ~is_change].min())
            # A correction must go to the tally that counted the outcome that it replaces.
            own = (labels == label) & ~(is_change & (numbers < since.get(label, 0)))
            tallies[label] = tallies.get(label, self._empty).with_rows(observed.where(own), origin)
            counts[label] = tallies[label].count
            is_pooled &= ~own
        while len(waiting) > _MAX_WAITING:
            waiting = {label: count - 1 for label, count in waiting.items() if count > 1}
        return SegmentTallies(
            pooled.with_rows(observed.where(is_pooled), origin), tallies, waiting, since
        )

    @property
    def _empty(self) -> Tally:
        return structs.replace(Tally(), planned=self.pooled.planned, copies=self.pooled.copies)
