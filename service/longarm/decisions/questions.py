"""What a request asks for, and what it gets whatever the learner thinks."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from longarm.experiments.candidates import Candidates
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Arm


class Slot(NamedTuple):
    """A position of a ranking that has rules of its own."""

    name: str
    context: Mapping[str, Any] | None
    """In place of the request's."""
    excluded: Collection[str]


class Shape(NamedTuple):
    positions: int = 1
    backups: int = 0
    baseline: Sequence[str] = ()
    slots: Sequence[Slot] = ()
    """None, or one for each position, with a baseline that each of them allows."""


ONE_ARM = Shape()


class Question(Struct, frozen=True):
    candidates: Candidates
    context: Mapping[str, Any] | None
    subject: str | None
    pending: int
    draw: int
    """It picks the random values, so no two questions of an experiment share it."""
    caps: Mapping[str, float]
    shape: Shape = ONE_ARM
    salt: str | None = None
    """It gives a subject their group. Without it, the seed does."""


class FixedOrder(NamedTuple):
    """Arms that are served by rule. Where these run out, the others follow as they were offered."""

    names: Sequence[str]
    length: int
    """How many positions it fills."""

    def places(self, arms: Sequence[Arm]) -> list[int]:
        ranks = {name: rank for rank, name in enumerate(dict.fromkeys(self.names))}
        return sorted(range(len(arms)), key=lambda at: ranks.get(arms[at].name, len(ranks)))


def order_for_all(settings: ExperimentSettings, shape: Shape) -> FixedOrder | None:
    """In a pause, or in shadow."""
    if settings.paused_on is not None or settings.shadow:
        return _starting_with(settings.paused_on, shape)
    return None


def holdout_order(
    settings: ExperimentSettings, shape: Shape, arms: Sequence[Arm]
) -> FixedOrder | None:
    """None where there is no holdout, or this request does not offer what it would get."""
    if settings.holdout is None or order_for_all(settings, shape):
        return None
    order = _starting_with(settings.holdout.arm, shape)
    return order if any(arm.name == order.names[0] for arm in arms) else None


def _starting_with(arm: str | None, shape: Shape) -> FixedOrder:
    if arm is None:
        return FixedOrder(shape.baseline, min(shape.positions, len(shape.baseline)))
    return FixedOrder([arm, *shape.baseline], shape.positions)
