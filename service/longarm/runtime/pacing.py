"""Cutting work into pieces that are short and small, so that none keeps the others waiting."""

import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from cachetools import FIFOCache

from longarm.runtime.tasks import Task
from longarm.runtime.unit_of_work import View

T = TypeVar("T")

TURN_SECONDS = 0.05
"""A transaction begins no more work after this long."""

_TURN_BYTES = 32_000_000
_CHUNK_SECONDS, _CHUNK_BYTES = 0.02, 4_000_000
_FIRST_RATE = 5e-6
"""Seconds a byte. It is slow, so that unknown work starts with small chunks."""
_FASTEST_FALL = 0.25
_LONGEST_SLICE = 32


def slices(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """The first items, in slices that double, until a turn's time is up."""
    until, start, size = time.monotonic() + TURN_SECONDS, 0, 1
    while start < len(items) and (not start or time.monotonic() < until):
        yield items[start : start + size]
        start, size = start + size, min(2 * size, _LONGEST_SLICE)


class Pace:
    """Learns how long each kind of task takes in each experiment, for its weight."""

    def __init__(self) -> None:
        self._rates: FIFOCache[object, float] = FIFOCache(10_000)
        self._filled_a_turn: FIFOCache[object, bool] = FIFOCache(10_000)
        """Whether one task of the kind did, the last time."""

    def chunks(self, view: View, tasks: Sequence[Task[Any, Any]]) -> Iterator[list[Task[Any, Any]]]:
        """The first tasks, until a turn is used up. Each is told the time that it took."""
        until, room, start = time.monotonic() + TURN_SECONDS, _TURN_BYTES, 0
        while start < len(tasks) and room > 0 and (not start or time.monotonic() < until):
            chunk, weight, rates = self._next(view, islice(tasks, start, None))
            first = next(iter(rates))
            if start and self._filled_a_turn.get(first):
                return  # Those before it may have waited for one like it already.
            started = time.thread_time()
            yield chunk
            error = (time.thread_time() - started) / sum(task.seconds for task in chunk)
            for task in chunk:
                task.seconds *= error
            self._filled_a_turn[first] = chunk[0].seconds > TURN_SECONDS
            # A quick kind that is blamed with a slow one gets small chunks, and so is soon cleared.
            for kind, rate in rates.items():
                self._rates[kind] = rate * max(error, _FASTEST_FALL)
            start, room = start + len(chunk), room - weight

    def _next(
        self, view: View, tasks: Iterator[Task[Any, Any]]
    ) -> tuple[list[Task[Any, Any]], int, dict[object, float]]:
        chunk: list[Task[Any, Any]] = []
        rates: dict[object, float] = {}
        seconds, weight = 0.0, 0
        for task in tasks:
            kind, own = (type(task), task.target), task.weight(view)
            rate = rates.get(kind) or self._rates.get(kind, _FIRST_RATE)
            task.seconds = own * rate
            if chunk and (seconds + task.seconds > _CHUNK_SECONDS or weight + own > _CHUNK_BYTES):
                break
            chunk.append(task)
            rates[kind], seconds, weight = rate, seconds + task.seconds, weight + own
        return chunk, weight, rates
