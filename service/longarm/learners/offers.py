"""What a learner chooses among, and what was chosen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct, structs

from longarm.common.arrays import Floats, Ints, padded

T = TypeVar("T")

Features = Mapping[str, Any] | Sequence[float]
"""Named JSON values, or a vector. All the vectors of one experiment have the same length."""


@dataclass(frozen=True)
class Arm:
    name: str
    features: Features | None = None

    def read_by(self, reader: Callable[[Features], T]) -> T:
        """Returns `reader(features)`, cached, since a configured arm is offered many times."""
        kept = vars(self).setdefault("readings", {})
        if reader not in kept:
            kept[reader] = reader(self.features or {})
        found: T = kept[reader]
        return found


class Offer(Struct):
    """The candidates of one decision: at least one, with distinct names."""

    arms: Sequence[Arm]
    context: Mapping[str, Any] | None = None
    pending: int = 0
    """How many earlier decisions were still waiting for their outcome."""

    def only(self, places: Sequence[int]) -> "Offer":
        return structs.replace(self, arms=[self.arms[place] for place in places])


class Offers(Struct):
    """Offers as columns, with a row for each request."""

    arms: Sequence[Sequence[Arm]]
    """Rows that offer the same configured arms share one object, so one answer can serve them all.
    """
    contexts: Sequence[Mapping[str, Any] | None]
    pending: Ints

    @classmethod
    def of(cls, offers: Sequence[Offer]) -> "Offers":
        arms, contexts = [one.arms for one in offers], [one.context for one in offers]
        pending = np.array([one.pending for one in offers], np.int64)
        return cls(arms, contexts, pending)

    def __len__(self) -> int:
        return len(self.arms)

    def __iter__(self) -> Iterator[Offer]:
        for row in zip(self.arms, self.contexts, self.pending.tolist(), strict=True):
            yield Offer(*row)

    def take(self, rows: Sequence[int]) -> "Offers":
        arms, contexts = [self.arms[row] for row in rows], [self.contexts[row] for row in rows]
        return Offers(arms, contexts, self.pending.take(rows))

    def arm_sets(self) -> tuple[list[Sequence[Arm]], Ints]:
        """Returns the distinct objects in `arms`, and the index of the one that each row has."""
        arms = self.arms
        if len(arms) == 1 or len(set(map(id, arms))) == 1:
            return [arms[0]], np.zeros(len(arms), np.int64)
        distinct = {id(one): one for one in arms}
        numbers = {key: number for number, key in enumerate(distinct)}
        return list(distinct.values()), np.array([numbers[id(one)] for one in arms], np.int64)

    def by_arm_set(self, answer: Callable[[Sequence[Arm]], Sequence[float] | Floats]) -> Floats:
        """Returns a row for each offer, calling `answer` once for each distinct set of arms."""
        distinct, numbers = self.arm_sets()
        return padded(map(answer, distinct)).take(numbers, axis=0)


class Choice(Struct):
    """An offer, the distribution that its arm was drawn from, and that arm's position."""

    offer: Offer
    probabilities: Sequence[float]
    index: int

    @property
    def arm(self) -> Arm:
        return self.offer.arms[self.index]

    @property
    def probability(self) -> float:
        return self.probabilities[self.index]

    def distribution(self) -> dict[str, float]:
        return {arm.name: p for arm, p in zip(self.offer.arms, self.probabilities, strict=True)}
