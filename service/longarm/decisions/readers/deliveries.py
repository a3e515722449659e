"""Reports that come together, put back into the order of their decisions.

A learner that follows drift takes a file that is sorted by arm or by outcome for a change in the
world. So the reports that come between two decisions form a delivery, which waits until the next
decision and is then taken in the order in which its decisions were made.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from longarm.decisions.model import Decision, Entry
from longarm.decisions.readers.entries import Entries

MOST_HELD = 16_384
"""Entries, of which one with a large context or many arms counts as several."""
_CONTEXT_BYTES_AN_ENTRY, _ARMS_AN_ENTRY = 512, 32
_FEWEST_OF_A_FILE = 256


class Stretch(NamedTuple):
    entries: Entries
    is_timed: bool = True
    """Its order says how the outcomes went over time."""


class Deliveries:
    """What it holds is never stored: its reader's checkpoint stands before that."""

    def __init__(self, last_draw: int = -1) -> None:
        self.last_draw = last_draw
        """Of the newest decision that has gone through."""
        self.held: list[Entry] = []
        self._delivery = self._size = 0

    def add(self, entries: Entries) -> Iterator[Stretch]:
        """Gives what is ready. An entry that is next in order does not wait."""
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
        is_timed = len(draws) < _FEWEST_OF_A_FILE or not _is_part(arrived, draws, is_full)
        order = np.argsort(arrived.serial, kind="stable").tolist()
        yield Stretch(Entries([arrived[at] for at in order]), is_timed)


def _size(decision: Decision) -> int:
    context, size = decision.choice.context, 1 + len(decision.candidates.arms) // _ARMS_AN_ENTRY
    return size + len(str(context)) // _CONTEXT_BYTES_AN_ENTRY if context else size


def _is_part(arrived: Entries, draws: list[int], is_full: bool) -> bool:
    """It is a piece of a file that is not in the order of time, so no sorting makes it fair."""
    share = len(set(draws)) / (max(draws) - min(draws) + 1)
    if share == 1 or not len(settled := arrived.where(arrived.settles)):
        return False
    steps = np.diff(settled.after())
    is_by_outcome = (steps >= 0).all() or (steps <= 0).all()
    switches = sum(one != other for one, other in pairwise(settled.arm))
    expected = np.sum(1 - np.sum(settled.probabilities**2, axis=1))
    return bool(is_by_outcome or switches < expected / 8 - 1 or (is_full and share < 1 / 2))
