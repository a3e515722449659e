"""Puts feedback that arrives in bulk back into the order of its decisions.

A learner that follows drift would mistake a file that is sorted by arm or by outcome for a change
in the world. All the feedback that arrives between two decisions therefore forms a *delivery*. A
delivery is held until the next decision, and is then learned in the order in which its decisions
were made.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from longarm.decisions.model import Decision, LogEntry
from longarm.decisions.readers.entries import Entries

MOST_HELD = 16_384
"""The most entries that are held. They are learned in one go, while every other experiment waits,
so an entry that is slow to learn from counts as several (see `_size`)."""
_CONTEXT_BYTES_PER_ENTRY, _PLAIN_ARMS_PER_ENTRY, _FEATURED_ARMS_PER_ENTRY = 24, 32, 4
_TIMES_PER_LIMIT = 20
_MIN_FILE_ROWS = 256


class Stretch(NamedTuple):
    entries: Entries
    is_timed: bool = True
    """Whether the order of the entries shows how the outcomes developed over time."""


class Deliveries:
    """Holds back a delivery. Held entries are not stored, since the checkpoint lies before them."""

    def __init__(self, last_draw: int = -1) -> None:
        self.last_draw = last_draw
        """The number of the newest decision that has been passed on."""
        self.held: list[LogEntry] = []
        self._delivery = self._size = 0

    def add(self, entries: Entries) -> Iterator[Stretch]:
        """Yield the entries that are ready. An entry that is next in order is never held."""
        start, rows = 0, zip(entries.deliveries, entries.draw, strict=True)
        for at, (delivery, draw) in enumerate(rows):
            if self.held and (delivery != self._delivery or self._size >= MOST_HELD):
                yield from self.release()
            if not delivery:
                continue
            if not self.held and draw is not None and 0 <= draw - self.last_draw <= 1:
                self.last_draw = draw
                continue
            if start < at:
                yield Stretch(entries.between(start, at))
            start, self._delivery = at + 1, delivery
            self._size += _size(entries.decisions[at])
            self.held.append(entries[at])
        if start < len(entries):
            yield Stretch(entries.between(start, len(entries)))

    def release(self) -> Iterator[Stretch]:
        if not self.held:
            return
        arrived, is_full = Entries(self.held), self._size >= MOST_HELD
        self.held, self._size = [], 0
        draws = [draw for draw in arrived.draw if draw is not None]
        self.last_draw = max([self.last_draw, *draws])
        is_bulk = len(draws) >= (1 if is_full else _MIN_FILE_ROWS)
        is_timed = not (is_bulk and _is_part_of_a_sorted_file(arrived, draws, is_full))
        order = np.argsort(arrived.serial, kind="stable").tolist()
        yield Stretch(Entries([arrived[at] for at in order]), is_timed)


def _size(decision: Decision) -> int:
    """About how many of the plainest entries could be learned in the time that this one takes."""
    choice, arms = decision.choice, decision.candidates.arms
    has_features = arms[choice.index].features is not None
    size = 1 + len(arms) // (_FEATURED_ARMS_PER_ENTRY if has_features else _PLAIN_ARMS_PER_ENTRY)
    if choice.context:
        size += len(str(choice.context)) // _CONTEXT_BYTES_PER_ENTRY
    if choice.metrics:
        # Each limit has a model of its own, which takes the entries one by one.
        size *= 1 + _TIMES_PER_LIMIT * sum(one.limit is not None for one in choice.metrics.values())
    return size


def _is_part_of_a_sorted_file(arrived: Entries, draws: list[int], is_full: bool) -> bool:
    """Whether these entries are only part of a file that is not in time order. Sorting such a part
    does not make it a fair sample of its time."""
    share = len(set(draws)) / (max(draws) - min(draws) + 1)
    if share == 1 or not len(settled := arrived.where(arrived.settles)):
        return False
    steps = np.diff(settled.after())
    is_by_outcome = (steps >= 0).all() or (steps <= 0).all()
    switches = sum(one != other for one, other in pairwise(settled.arm))
    expected = np.sum(1 - np.sum(settled.probabilities**2, axis=1))
    return bool(is_by_outcome or switches < expected / 8 - 1 or (is_full and share < 1 / 2))
