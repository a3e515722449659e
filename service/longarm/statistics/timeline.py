"""Sums over time, for charts, in a bounded number of buckets however long the experiment runs."""

from collections import Counter

from msgspec import Struct

from longarm.common.instants import SECOND, Instant

MAX_BUCKETS = 96
_KEYS_KEPT = 50

Bucket = dict[str, float]
ClosedBuckets = dict[Instant, Bucket]
"""By their start. They may be stored apart from the open one, since they seldom change."""


class Timeline(Struct, array_like=True):
    """The open bucket. Whenever there are too many closed ones, all become twice as wide."""

    width: int = SECOND
    start: Instant = 0
    open: Bucket = {}

    def add(self, key: str, amount: float) -> None:
        self.open[key] = self.open.get(key, 0.0) + amount

    def move_to(self, time: Instant, closed: ClosedBuckets) -> bool:
        """Open the bucket that holds `time`, earlier or later, and say if that changed `closed`."""
        if self.start <= time < self.start + self.width:
            return False
        if self.open:
            closed[self.start] = _merged({}, self.open)
        while closed and max(time, *closed) - min(time, *closed) >= MAX_BUCKETS * self.width:
            self.width *= 2
            for start, bucket in [(start, closed.pop(start)) for start in sorted(closed)]:
                wider = start - start % self.width
                closed[wider] = _merged(closed.get(wider, {}), bucket)
        self.start = time - time % self.width
        self.open = closed.pop(self.start, {})
        return True

    def since(self, time: Instant, closed: ClosedBuckets) -> Counter[str]:
        """The sums of the buckets that start then or later."""
        found = Counter[str]()
        for start, bucket in self.buckets(closed).items():
            if start >= time:
                found.update({key: round(amount) for key, amount in bucket.items()})
        return found

    def buckets(self, closed: ClosedBuckets) -> ClosedBuckets:
        """All of them, the earliest first."""
        return dict(sorted(({**closed, self.start: self.open} if self.open else closed).items()))


def _merged(bucket: Bucket, other: Bucket) -> Bucket:
    """Add `other` in. The smallest sums are pooled under "", which is no arm's name."""
    for key, amount in other.items():
        bucket[key] = bucket.get(key, 0.0) + amount
    for key in sorted(bucket.keys() - {""}, key=lambda key: (-bucket[key], key))[_KEYS_KEPT:]:
        bucket[""] = bucket.get("", 0.0) + bucket.pop(key)
    return bucket
