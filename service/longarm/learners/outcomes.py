"""What a learner learns from."""

from collections.abc import Iterator, Sequence
from math import isnan
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from longarm.common.arrays import Bools, Floats, Ints, padded
from longarm.common.instants import Instant
from longarm.learners.offers import Choice, Offers


class Outcome(Struct):
    """A settled decision. Outcomes come late, out of order, or never."""

    choice: Choice
    loss: float
    scale: float | None = None
    """The size of this outcome's noise, where the caller knows it."""
    defaulted: bool = False
    """True if no feedback came, so that the loss is the experiment's configured default."""
    is_timed: bool = True
    """True if outcomes arrive roughly in time order. Imported history may be sorted by anything."""


class Outcomes(Struct):
    """Outcomes as columns. Each column means the same as its field in `Choice` or `Outcome`."""

    offers: Offers
    probabilities: Floats
    """Each row is padded with zeros after its last arm."""
    index: Ints
    loss: Floats
    scale: Floats
    """NaN where the caller gave none."""
    defaulted: Bools
    is_timed: Bools

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Outcomes":
        return cls(
            Offers.of([one.choice.offer for one in outcomes]),
            padded(one.choice.probabilities for one in outcomes),
            np.array([one.choice.index for one in outcomes], np.int64),
            np.array([one.loss for one in outcomes], float),
            np.array([one.scale for one in outcomes], float),
            np.array([one.defaulted for one in outcomes], bool),
            np.array([one.is_timed for one in outcomes], bool),
        )

    def __len__(self) -> int:
        return len(self.loss)

    def take(self, rows: Ints) -> "Outcomes":
        columns = (column[rows] for column in structs.astuple(self)[1:])
        return Outcomes(self.offers.take(rows.tolist()), *columns)

    def __iter__(self) -> Iterator[Outcome]:
        columns = self.index, self.loss, self.scale, self.defaulted, self.is_timed
        rows = zip(self.offers, self.probabilities, *(one.tolist() for one in columns), strict=True)
        for offer, probabilities, index, loss, scale, defaulted, is_timed in rows:
            choice = Choice(offer, probabilities[: len(offer.arms)].tolist(), index)
            yield Outcome(choice, loss, None if isnan(scale) else scale, defaulted, is_timed)


class OpenWindow(NamedTuple):
    length: int
    default: float
    """The loss if the window ends without feedback."""


class Revision(Struct):
    """Feedback that changes a decision's running loss, before or after its `Outcome` is learned."""

    choice: Choice
    before: float
    after: float
    made_at: Instant
    at: Instant
    open_window: OpenWindow | None = None
    """Set if the decision has not settled yet. Its `Outcome` will then include this feedback."""
