"""One outcome's tallies for the commonest values of a key of the context."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct, structs

from longarm.verdict.estimates import Ints
from longarm.verdict.rows import Observations
from longarm.verdict.tally import Tally

MOST_VALUES = 16
POOLED = -1
"""The label of the rare values. Any other label is a hash of a value."""

_MOST_WAITING = 200
_LEAST_SHOWN = 30
_LEAST_SHARE = 0.01


class SegmentTallies(Struct, frozen=True):
    pooled: Tally
    tallies: dict[int, Tally] = {}
    waiting: dict[int, int] = {}
    """How often the commonest pooled values were seen. One may take a rarer value's place."""
    since: dict[int, int] = {}
    """For those that did, the first request that is no longer among the pooled."""

    def common(self, known: Mapping[int, str]) -> list[int]:
        """Of the `known` labels, those that are worth showing apart, the commonest first."""
        counts = {label: tally.count for label, tally in self.tallies.items()}
        least = max(_LEAST_SHOWN, _LEAST_SHARE * (self.pooled.count + sum(counts.values())))
        shown = [label for label, count in counts.items() if count >= least and label in known]
        return sorted(shown, key=lambda label: (-counts[label], known[label]))

    def among(self, labels: Sequence[int]) -> dict[int, Tally]:
        """These values' tallies, and then all the others pooled."""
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
            # A correction goes where the outcome that it replaces was counted.
            own = (labels == label) & ~(is_change & (numbers < since.get(label, 0)))
            tallies[label] = tallies.get(label, self._empty).with_rows(observed.where(own), origin)
            counts[label] = tallies[label].count
            is_pooled &= ~own
        while len(waiting) > _MOST_WAITING:
            waiting = {label: count - 1 for label, count in waiting.items() if count > 1}
        return SegmentTallies(
            pooled.with_rows(observed.where(is_pooled), origin), tallies, waiting, since
        )

    @property
    def _empty(self) -> Tally:
        return structs.replace(Tally(), planned=self.pooled.planned, copies=self.pooled.copies)
