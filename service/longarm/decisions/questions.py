"""What requests ask for, as columns, and what they get whatever the learner thinks."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from longarm.decisions.model import NO_SWAPS, Group
from longarm.experiments.candidates import Candidates
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import Arm, Floats, Ints, Offer, Offers, SubsetDistribution

OptionalContext = Mapping[str, Any] | None


class Slot(NamedTuple):
    """A position of a ranking that has rules of its own."""

    name: str
    context: OptionalContext
    """In place of the request's."""
    excluded: Collection[str]


class RequestShape(Struct, frozen=True):
    positions: int = 1
    backups: int = 0
    baseline: Sequence[str] = ()
    slots: Sequence[Slot] = ()
    """None, or one for each position, with a baseline that each of them allows."""
    caps: Mapping[str, float] = {}
    """Each `max_share`, by arm."""


class ChoiceRequests(Struct):
    """A row for each request that needs a new decision."""

    candidates: Sequence[Candidates]
    contexts: Sequence[OptionalContext]
    subjects: Sequence[str | None]
    shapes: Sequence[RequestShape]
    pending: Ints
    draws: Ints
    """They pick the random values, so no two requests of an experiment share one."""


class Strategy(NamedTuple):
    """The learner's distributions, or those of what takes its place."""

    distributions: Callable[[Offers], Floats]
    among: Callable[[Offer], SubsetDistribution]
    draws_backups: bool = False
    """They are drawn like first choices, since the best arm that is left may cost too much."""


class Choices(NamedTuple):
    """A row for each decision. Those of one request follow one another."""

    request: Sequence[int]
    candidates: Sequence[Candidates]
    contexts: Sequence[OptionalContext]
    probabilities: Sequence[Sequence[float]]
    indexes: Sequence[int]
    holdout: Sequence[bool]
    compared: Sequence[bool]
    paused: Sequence[bool]
    agreement: Sequence[float | None]
    groups: Sequence[Group | None]
    positions: Sequence[int]
    swaps: Sequence[tuple[float, float]]
    slots: Sequence[str | None]

    @classmethod
    def one_each(cls, *columns: Sequence[Any]) -> "Choices":
        """Where no request has more than one. `columns` are from `candidates` to `agreement`."""
        count = len(columns[0])
        alone = [None] * count, [0] * count, [NO_SWAPS] * count, [None] * count
        return cls._make((range(count), *columns, *alone))


class FixedOrder(NamedTuple):
    """Arms that are served by rule. Where these run out, the others follow as they were offered."""

    names: Sequence[str]
    length: int
    """How many positions it fills."""

    def places(self, arms: Sequence[Arm]) -> list[int]:
        ranks = {name: rank for rank, name in enumerate(dict.fromkeys(self.names))}
        return sorted(range(len(arms)), key=lambda at: ranks.get(arms[at].name, len(ranks)))

    def first_place(self, arms: Sequence[Arm]) -> int:
        names = [arm.name for arm in arms]
        return next((names.index(name) for name in self.names if name in names), 0)


def order_for_all(settings: ExperimentSettings, shape: RequestShape) -> FixedOrder | None:
    """In a pause, or in shadow."""
    if settings.paused_on is not None or settings.shadow:
        return _starting_with(settings.paused_on, shape)
    return None


def holdout_order(
    settings: ExperimentSettings, shape: RequestShape, arms: Sequence[Arm]
) -> FixedOrder | None:
    """None where there is no holdout, or this request does not offer what it would get."""
    if settings.holdout is None or order_for_all(settings, shape):
        return None
    order = _starting_with(settings.holdout.arm, shape)
    return order if any(arm.name == order.names[0] for arm in arms) else None


def _starting_with(arm: str | None, shape: RequestShape) -> FixedOrder:
    if arm is None:
        return FixedOrder(shape.baseline, min(shape.positions, len(shape.baseline)))
    return FixedOrder([arm, *shape.baseline], shape.positions)
