"""A batch of outcomes, as columns of plain lists. Unlike arrays, lists are fast even when short."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, structs

from longarm.learners.auto.context import features
from longarm.learners.auto.context.features import EMPTY, FeatureRow
from longarm.learners.outcomes import Outcomes


class Block(Struct):
    arms: list[str] = []
    losses: list[float] = []
    is_reported: list[bool] = []
    """True where the loss came from feedback, and so may be false. False for a configured default.
    """
    is_timed: list[bool] = []
    offered: list[int] = []
    """How many arms there were to choose from."""
    contexts: list[FeatureRow] = []
    features: list[FeatureRow] = []
    """The features of the arm that was played."""

    def __len__(self) -> int:
        return len(self.arms)

    def extend(self, other: "Block") -> None:
        for ours, theirs in zip(structs.astuple(self), structs.astuple(other), strict=True):
            ours += theirs

    def between(self, start: int, stop: int) -> "Block":
        if not start and stop >= len(self.arms):
            return self
        return Block(*(column[start:stop] for column in structs.astuple(self)))

    def take(self, rows: Sequence[int]) -> "Block":
        return Block(*([column[row] for row in rows] for column in structs.astuple(self)))

    def erase(self, rows: set[FeatureRow]) -> None:
        self.contexts = [EMPTY if row in rows else row for row in self.contexts]
        self.features = [EMPTY if row in rows else row for row in self.features]


def block_of(outcomes: Outcomes) -> Block:
    offers = outcomes.offers
    played = [arms[at] for arms, at in zip(offers.arms, outcomes.index.tolist(), strict=True)]
    contexts, own = features.read_played(offers.contexts, played)
    return Block(
        [arm.name for arm in played],
        outcomes.loss.tolist(),
        np.logical_not(outcomes.defaulted).tolist(),
        outcomes.is_timed.tolist(),
        list(map(len, offers.arms)),
        contexts,
        own,
    )
