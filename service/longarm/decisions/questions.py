"""The input and the output of choosing, as columns, and the rules that override the learner."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from longarm.common.arrays import Floats, Ints
from longarm.decisions.model import NO_SWAPS, Group
from longarm.experiments.candidates import Candidates
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.base import SubsetDistribution
from longarm.learners.offers import Arm, Offer, Offers

OptionalContext = Mapping[str, Any] | None


class Slot(NamedTuple):
    """A position of a ranking that has its own context or its own excluded arms."""

    name: str
    context: OptionalContext
    """It replaces the request's context at this position."""
    excluded: Collection[str]


class RequestShape(Struct, frozen=True):
    """What a request asks for, apart from its candidates and its context."""

    positions: int = 1
    backups: int = 0
    baseline: Sequence[str] = ()
    slots: Sequence[Slot] = ()
    """Empty, or a slot for each position. Each slot must allow its own arm of the baseline."""
    caps: Mapping[str, float] = {}
    """The `max_share` of each arm that has one."""


class ChoiceRequests(Struct):
    """Columns, with a row for each request that needs a new decision."""

    candidates: Sequence[Candidates]
    contexts: Sequence[OptionalContext]
    subjects: Sequence[str | None]
    shapes: Sequence[RequestShape]
    pending: Ints
    draws: Ints
    """The sequence numbers that random values are derived from. No two requests share one."""


class Strategy(NamedTuple):
    """Where probabilities come from: the learner, or a rule that a goal or a limit puts
    around it.
    """

    distributions: Callable[[Offers], Floats]
    among: Callable[[Offer], SubsetDistribution]
    draws_backups: bool = False
    """Whether backups are drawn like first choices, since the best remaining arm may
    cost too much.
    """


class Choices(NamedTuple):
    """Columns, with a row for each chosen arm. The rows of one request are consecutive."""

    request: Sequence[int]
    """The index of the request that each row answers."""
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
        """For requests that get one arm each. `columns` run from `candidates` to `agreement`."""
        count = len(columns[0])
        alone = [None] * count, [0] * count, [NO_SWAPS] * count, [None] * count
        return cls._make((range(count), *columns, *alone))


class FixedOrder(NamedTuple):
    """Arms that are served by a rule. After these, the other arms follow in the order offered."""

    names: Sequence[str]
    length: int
    """How many positions of a ranking the rule fills."""

    def places(self, arms: Sequence[Arm]) -> list[int]:
        ranks = {name: rank for rank, name in enumerate(dict.fromkeys(self.names))}
        return sorted(range(len(arms)), key=lambda at: ranks.get(arms[at].name, len(ranks)))

    def first_place(self, arms: Sequence[Arm]) -> int:
        names = [arm.name for arm in arms]
        return next((names.index(name) for name in self.names if name in names), 0)


def order_for_all(settings: ExperimentSettings, shape: RequestShape) -> FixedOrder | None:
    """The order that everyone gets during a pause or in shadow mode, or else None."""
    if settings.paused_on is not None or settings.shadow:
        return _starting_with(settings.paused_on, shape)
    return None


def holdout_order(
    settings: ExperimentSettings, shape: RequestShape, arms: Sequence[Arm]
) -> FixedOrder | None:
    """The order that the holdout gets. None if there is no holdout, or its arm is not offered."""
    if settings.holdout is None or order_for_all(settings, shape):
        return None
    order = _starting_with(settings.holdout.arm, shape)
    return order if any(arm.name == order.names[0] for arm in arms) else None


def _starting_with(arm: str | None, shape: RequestShape) -> FixedOrder:
    if arm is None:
        return FixedOrder(shape.baseline, min(shape.positions, len(shape.baseline)))
    return FixedOrder([arm, *shape.baseline], shape.positions)
