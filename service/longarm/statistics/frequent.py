"""The most frequent items of a stream, in a few counters (Misra and Gries, 1982)."""

from collections.abc import Iterable

from msgspec import Struct

_COUNTERS = 16
_HALVED_AT = 10_000


class Frequent(Struct, array_like=True):
    """Approximate counts. Each is never too high, and is too low by at most 1/17 of the total.
    Counts are halved regularly, so that old items fade."""

    total: int = 0
    counts: dict[int, int] = {}

    def add(self, items: Iterable[int]) -> None:
        for item in items:
            self.total += 1
            if item in self.counts or len(self.counts) < _COUNTERS:
                self.counts[item] = self.counts.get(item, 0) + 1
            else:
                self.counts = {key: count - 1 for key, count in self.counts.items() if count > 1}
            if self.total >= _HALVED_AT:
                self.total //= 2
                self.counts = {key: count // 2 for key, count in self.counts.items() if count > 1}

    def forget(self, item: int) -> None:
        self.total = max(self.total - self.counts.pop(item, 0), 0)
