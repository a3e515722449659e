"""Sums over time, for charts, in a bounded number of buckets however long the experiment runs."""

from msgspec import Struct

from longarm.common.instants import SECOND, Instant

MAX_BUCKETS = 96
_KEYS_KEPT = 50

Bucket = dict[str, float]
ClosedBuckets = dict[Instant, Bucket]
"""Buckets by their start time. They seldom change, so they may be stored apart from the open
one."""


class Timeline(Struct, array_like=True):
    """Holds the open bucket. When there are too many closed buckets, all become twice as wide.

    The number of buckets decides that, and not the time that they span, so a clock that jumps adds
    only one bucket.
    """

    width: int = SECOND
    start: Instant = 0
    open: Bucket = {}

    def add(self, key: str, amount: float) -> None:
        self.open[key] = self.open.get(key, 0.0) + amount

    def move_to(self, time: Instant, closed: ClosedBuckets) -> bool:
        """Open the bucket that holds `time`, and return whether that changed `closed`."""
        if self.start <= time < self.start + self.width:
            return False
        if self.open:
            closed[self.start] = _merged({}, self.open)
        while len(closed) >= MAX_BUCKETS:
            self.width *= 2
            wider = _widened(closed, self.width)
            closed.clear()
            closed.update(wider)
        self.start = time - time % self.width
        self.open = closed.pop(self.start, {})
        return True

    def take_back(self, time: Instant, key: str, closed: ClosedBuckets) -> None:
        """Subtract 1 from the count that was added under this key at that time."""
        start = time - time % self.width
        bucket = self.open if start == self.start else closed.get(start, {})
        key = key if key in bucket else ""
        if bucket.get(key, 0) > 1:
            bucket[key] -= 1
        else:
            bucket.pop(key, None)
        if not bucket:
            closed.pop(start, None)

    def buckets(self, closed: ClosedBuckets) -> ClosedBuckets:
        """The closed buckets and the open one, the earliest first."""
        return dict(sorted(({**closed, self.start: self.open} if self.open else closed).items()))

    def between(
        self, start: Instant, end: Instant, closed: ClosedBuckets
    ) -> tuple[int, ClosedBuckets]:
        """A bucket width and the buckets from `start` to `end`, widened until they fit a chart."""
        width, every = self.width, self.buckets(closed).items()
        found = {time: bucket for time, bucket in every if start - width < time <= end}
        while found and max(found) - min(found) >= MAX_BUCKETS * width:
            width *= 2
            found = _widened(found, width)
        return width, found


def _widened(buckets: ClosedBuckets, width: int) -> ClosedBuckets:
    wider: ClosedBuckets = {}
    for start, bucket in sorted(buckets.items()):
        _merged(wider.setdefault(start - start % width, {}), bucket)
    return wider


def _merged(bucket: Bucket, other: Bucket) -> Bucket:
    """Add `other` to `bucket`. The smallest sums are pooled under "", which is not an arm name."""
    for key, amount in other.items():
        bucket[key] = bucket.get(key, 0.0) + amount
    for key in sorted(bucket.keys() - {""}, key=lambda key: (-bucket[key], key))[_KEYS_KEPT:]:
        bucket[""] = bucket.get("", 0.0) + bucket.pop(key)
    return bucket
