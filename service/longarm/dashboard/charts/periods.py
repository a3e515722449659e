"""The time axis: a history's buckets, joined into periods that are wide enough to see."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Generic, TypeVar

from longarm.dashboard.charts.chart import Column, Tick
from longarm.reports.trends import OutcomeBucket, TrafficBucket

Bucket = TypeVar("Bucket", TrafficBucket, OutcomeBucket)

_FEWEST_PERIODS, _MOST_PERIODS = 12, 36
_MOST_TICKS = 4
_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400
_LONG = 364 * _DAY
"""Over a longer span than this, the labels must name the year."""
_TICK_STEPS = (
    *(unit * times for unit in (1, _MINUTE) for times in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * times for times in (1, 2, 3, 6, 12)),
    *(_DAY * times for times in (1, 2, 4, 7, 14, 28, 56, 91, 182, 364)),
)


class Periods(Generic[Bucket]):
    def __init__(self, buckets: Sequence[Bucket]) -> None:
        first, last = (int(buckets[end].start.timestamp()) for end in (0, -1))
        seconds = buckets[0].seconds
        while last // seconds - first // seconds >= _MOST_PERIODS:
            seconds *= 2
        self._seconds = seconds
        self._start = first - first % seconds
        self._span = max(last // seconds - first // seconds + 1, _FEWEST_PERIODS) * seconds
        self._buckets: dict[int, list[Bucket]] = {}
        for bucket in buckets:
            start = int(bucket.start.timestamp())
            self._buckets.setdefault(start - start % seconds, []).append(bucket)

    def __iter__(self) -> Iterator[tuple[Column, list[Bucket]]]:
        """Each period's column, whose cells the caller fills in, and the period's buckets."""
        width = 100 * self._seconds / self._span
        for start, buckets in self._buckets.items():
            yield Column(self._at(start), width, _time(start, "%Y-%m-%d %H:%M:%S"), []), buckets

    def ticks(self) -> list[Tick]:
        rough = math.ceil(self._span / _MOST_TICKS)
        step = next((step for step in _TICK_STEPS if step >= rough), rough)
        times = range(math.ceil(self._start / step) * step, self._start + self._span, step)
        return [Tick(self._at(time), _time(time, self._pattern(time, step))) for time in times]

    def _pattern(self, time: int, step: int) -> str:
        if self._span > _LONG:
            return "%b %Y"
        if time % _DAY == 0:
            return "%b %d"
        return "%H:%M:%S" if step < _MINUTE else "%H:%M"

    def _at(self, time: int) -> float:
        return 100 * (time - self._start) / self._span


def _time(seconds: int, pattern: str) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(pattern)
