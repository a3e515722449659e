"""What every learner is given, and what it must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from msgspec import Struct, structs
from pydantic import BaseModel, ConfigDict

from longarm.common.versions import Upgrades
from longarm.learners.randomness import Randomness

T = TypeVar("T")

Features = Mapping[str, Any] | Sequence[float]
"""Named JSON values, or a vector. All the vectors of one experiment have the same length."""

State = dict[str, Any]
"""None, booleans, numbers, strings, lists, string-keyed dicts (in order) and numpy arrays."""


Among = Callable[[Sequence[int]], Sequence[float]]
"""The distribution that there would be, had only an offer's arms at these places been offered."""


class UnsuitableError(ValueError):
    """The learner cannot work with these settings or arms. Users read the message."""


@dataclass(frozen=True)
class Arm:
    name: str
    features: Features | None = None

    def read_by(self, reader: Callable[[Features], T]) -> T:
        """Kept with the arm, since a configured one is offered again and again."""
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
    is_segmented: bool = False
    """Results are reported by segment, so each needs outcomes of more than its best arm."""

    def only(self, places: Sequence[int]) -> "Offer":
        return structs.replace(self, arms=[self.arms[place] for place in places])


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


class Outcome(Struct):
    """A settled decision. Outcomes come late, out of order, or never."""

    choice: Choice
    loss: float
    scale: float | None = None
    """The size of this outcome's noise, where the caller knows it."""
    defaulted: bool = False
    """Nobody reported, so the loss is the experiment's configured default."""
    is_timed: bool = True
    """It comes about in the order of time. Imported history may be sorted by anything."""


class Treatment(StrEnum):
    """What a learner did with an outcome."""

    USED = "used"
    CLIPPED = "clipped"
    SKIPPED = "skipped"


class Influence(NamedTuple):
    key: str
    share: float
    """Of the offers: those whose pick would be surely worse, had the key another offer's value."""
    gain: float
    """The mean loss that the learner expects from that, over all the offers."""


class Explanation(NamedTuple):
    influences: Sequence[Influence] = ()
    """Of the context's top-level keys, the largest first."""
    ignored: Sequence[str] = ()
    """Keys of the context or the features that are past what the learner can read."""


class Learner(ABC):
    """Gives each candidate a probability, and learns from losses.

    It takes many offers or outcomes at once, and its results must not depend, to the last bit, on
    how they were split into calls: a restart or a rebuild splits them differently.
    """

    state_version: ClassVar[int] = 1
    """Goes up whenever the layout of `dump` changes, with an entry in `upgrades`."""
    upgrades: ClassVar[Upgrades] = {}

    def check(self, arms: Sequence[Arm]) -> None:  # noqa: B027 - most learners take any arm
        """Raise `UnsuitableError`, naming the arm and the remedy, if one cannot be offered."""

    @abstractmethod
    def distributions(
        self, offers: Sequence[Offer], randomness: Randomness
    ) -> list[Sequence[float]]:
        """For each offer, the chance of playing each of its arms. This must not change the state.

        `randomness` stays the same until the next outcome is learned, so a learner may keep its
        answer to an offer until then.
        """

    def among(self, offer: Offer, randomness: Randomness) -> Among:
        """For rankings and caps. A learner can do here, once, the work that the answers share."""
        return lambda places: self.distributions([offer.only(places)], randomness)[0]

    def expected_losses(self, offer: Offer) -> Sequence[float]:
        """For backups: without any optimism, and only their order counts. By default, all alike."""
        return [0.0] * len(offer.arms)

    @abstractmethod
    def update(self, outcomes: Sequence[Outcome], randomness: Randomness) -> list[Treatment]:
        """Take in outcomes, in order. That at index n may use `randomness.after(n)`."""

    def explain(self, offers: Sequence[Offer]) -> Explanation:
        """What it makes of these recent offers' contexts. This must not change the state."""
        return Explanation()

    @abstractmethod
    def dump(self) -> State:
        """All that was learned. Its size does not grow with the number of decisions.

        It may share arrays with the learner, so it is stored before any more is learned.
        """

    @abstractmethod
    def restore(self, state: State) -> None:
        """Make a new learner behave, to the last bit, like the one that dumped `state`."""


class SequentialLearner(Learner):
    """A learner whose maths is written for one offer and one outcome."""

    reads_only_arms: ClassVar[bool] = False
    """It looks at nothing else of an offer, so offers of the same arms share one answer."""

    @abstractmethod
    def probabilities(self, offer: Offer, randomness: Randomness) -> Sequence[float]: ...

    @abstractmethod
    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment: ...

    def distributions(
        self, offers: Sequence[Offer], randomness: Randomness
    ) -> list[Sequence[float]]:
        answers: list[Sequence[float]] = []
        for at, offer in enumerate(offers):
            repeats = at and self.reads_only_arms and offer.arms is offers[at - 1].arms
            answers.append(answers[-1] if repeats else self.probabilities(offer, randomness))
        return answers

    def update(self, outcomes: Sequence[Outcome], randomness: Randomness) -> list[Treatment]:
        return [self.learn(outcome, randomness.after(at)) for at, outcome in enumerate(outcomes)]


class LearnerSettings(BaseModel, ABC):
    """A learner's part of an experiment's settings. Each subclass has a literal `kind`."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    deterministic: ClassVar[bool] = False
    """It plays one arm until an outcome changes its mind, so slow outcomes call for a floor."""

    needs_probabilities: ClassVar[bool] = False
    """It weights an outcome by its arm's probability, so imported history must have them."""

    @property
    def share_of_lies(self) -> float:
        """How many of the reports its owner has said may be false."""
        return 0.0

    @abstractmethod
    def build(self) -> Learner:
        """A learner that has seen nothing yet."""

    def under_noise(self, scale: float, width: float) -> Self:
        """These settings for a private experiment, whose outcomes are divided by `width`.

        `scale` bounds the root of their second moment, noise included.
        """
        return self
