"""What every learner is given, and what it must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import isnan
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from longarm.common.instants import Instant
from longarm.common.versions import Upgrades
from longarm.learners.randomness import Randomness

T = TypeVar("T")

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Features = Mapping[str, Any] | Sequence[float]
"""Named JSON values, or a vector. All the vectors of one experiment have the same length."""

State = dict[str, Any]
"""None, booleans, numbers, strings, lists, string-keyed dicts (in order) and numpy arrays."""


SubsetDistribution = Callable[[Sequence[int]], Sequence[float]]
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

    def only(self, places: Sequence[int]) -> "Offer":
        return structs.replace(self, arms=[self.arms[place] for place in places])


class Offers(Struct):
    """Offers as columns, with a row for each request."""

    arms: Sequence[Sequence[Arm]]
    """Rows among the same configured arms share one object, so that they can share an answer."""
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
        """The distinct objects in `arms`, and which of them each row has."""
        arms = self.arms
        if len(arms) == 1 or len(set(map(id, arms))) == 1:
            return [arms[0]], np.zeros(len(arms), np.int64)
        distinct = {id(one): one for one in arms}
        numbers = {key: number for number, key in enumerate(distinct)}
        return list(distinct.values()), np.array([numbers[id(one)] for one in arms], np.int64)

    def by_arm_set(self, answer: Callable[[Sequence[Arm]], Sequence[float] | Floats]) -> Floats:
        """Distributions that depend on the arms alone, each worked out once."""
        distinct, numbers = self.arm_sets()
        return padded(map(answer, distinct)).take(numbers, axis=0)


def padded(rows: Iterable[Sequence[float] | Floats]) -> Floats:
    """A matrix of rows that may differ in length, with zeros after the end of each."""
    rows = list(rows)
    lengths = set(map(len, rows))
    if len(lengths) == 1:
        return np.array(rows, float)
    matrix = np.zeros((len(rows), max(lengths, default=0)))
    for at, row in enumerate(rows):
        matrix[at, : len(row)] = row
    return matrix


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


class Outcomes(Struct):
    """Outcomes as columns. Each has the meaning of its namesake in `Choice` or `Outcome`."""

    offers: Offers
    probabilities: Floats
    """With zeros after each row's last arm."""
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
    """The loss if it ends without a report."""


class Revision(Struct):
    """A report that changes a decision's running loss, before its `Outcome` or after it."""

    choice: Choice
    before: float
    after: float
    made_at: Instant
    at: Instant
    open_window: OpenWindow | None = None
    """Where the outcome is still to come, and will include this."""


class Treatment(IntEnum):
    """What a learner did with an outcome."""

    USED = 0
    CLIPPED = 1
    SKIPPED = 2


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
    def distributions(self, offers: Offers, randomness: Randomness) -> Floats:
        """A row for each offer: the probability of each of its arms, and zeros after the last.

        This must not change the state.
        `randomness` stays the same until the next outcome is learned, so a learner may keep its
        answer to an offer until then.
        """

    def among(self, offer: Offer, randomness: Randomness) -> SubsetDistribution:
        """For rankings and caps. A learner can do here, once, the work that the answers share."""

        def distribution(places: Sequence[int]) -> list[float]:
            [row] = self.distributions(Offers.of([offer.only(places)]), randomness)
            return list(row.tolist())

        return distribution

    def expected_losses(self, offer: Offer) -> Sequence[float]:
        """For backups: without any optimism, and only their order counts. By default, all alike."""
        return [0.0] * len(offer.arms)

    @abstractmethod
    def update(self, outcomes: Outcomes, randomness: Randomness) -> Ints:
        """Take in outcomes, in order, and give the `Treatment` of each.

        That at index n may use `randomness.after(n)`.
        """

    def revise(self, revision: Revision) -> None:  # noqa: B027 - most take each outcome once
        """Only one whose settings say that it `follows_time` gets these."""

    def end_windows(self, made_at: Instant) -> None:  # noqa: B027 - likewise
        """Those of the decisions that were made until then."""

    def forget(  # noqa: B027 - most learners keep nothing of a context
        self, contexts: Sequence[Mapping[str, Any] | None], arms: Sequence[Arm]
    ) -> None:
        """Keep nothing that shows these contexts, in which these arms were played."""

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

    def distributions(self, offers: Offers, randomness: Randomness) -> Floats:
        if self.reads_only_arms:
            return offers.by_arm_set(lambda arms: self.probabilities(Offer(arms), randomness))
        return padded(self.probabilities(offer, randomness) for offer in offers)

    def update(self, outcomes: Outcomes, randomness: Randomness) -> Ints:
        treatments = [self.learn(one, randomness.after(at)) for at, one in enumerate(outcomes)]
        return np.array(treatments, np.int64)


class LearnerSettings(BaseModel, ABC):
    """A learner's part of an experiment's settings. Each subclass has a literal `kind`."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    deterministic: ClassVar[bool] = False
    """It plays one arm until an outcome changes its mind, so slow outcomes call for a floor."""

    needs_probabilities: ClassVar[bool] = False
    """It weights an outcome by its arm's probability, so imported history must have them."""

    follows_time: ClassVar[bool] = False
    """It gets outcomes in the order of their decisions, and each `Revision` of them."""

    @property
    def false_feedback_share(self) -> float:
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
