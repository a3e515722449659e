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
"""The most entries that are held, since they are learned in one go. An entry that is slow to learn
from, such as one with a large context or many arms, counts as several."""
_CONTEXT_BYTES_PER_ENTRY, _ARMS_PER_ENTRY, _FEATURES_PER_ENTRY = 512, 32, 32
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
        is_timed = len(draws) < _MIN_FILE_ROWS or not _is_part_of_a_sorted_file(
            arrived, draws, is_full
        )
        order = np.argsort(arrived.serial, kind="stable").tolist()
        yield Stretch(Entries([arrived[at] for at in order]), is_timed)


def _size(decision: Decision) -> int:
    context, arms = decision.choice.context, decision.candidates.arms
    size = 1 + len(arms) // _ARMS_PER_ENTRY
    if limits := sum(terms.limit is not None for terms in decision.choice.metrics.values()):
        # Each limit forecasts every arm from its features.
        size += limits * sum(len(arm.features or ()) for arm in arms) // _FEATURES_PER_ENTRY
    return size + len(str(context)) // _CONTEXT_BYTES_PER_ENTRY if context else size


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
