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
"""Takes indices into an offer's arms, and returns the distribution if only those were offered."""


class UnsuitableError(ValueError):
    """The learner cannot work with these settings or arms. Users read the message."""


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


def padded(rows: Iterable[Sequence[float] | Floats]) -> Floats:
    """Returns a matrix of these rows, in which the shorter rows are padded with zeros."""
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


class Treatment(IntEnum):
    """What a learner did with an outcome."""

    USED = 0
    CLIPPED = 1
    SKIPPED = 2


class Influence(NamedTuple):
    key: str
    share: float
    """The share of offers whose choice would be clearly worse with another offer's value of the
    key."""
    gain: float
    """The loss that the learner expects from those worse choices, averaged over all the offers."""


class Explanation(NamedTuple):
    influences: Sequence[Influence] = ()
    """The influence of each top-level key of the context, the largest first."""
    ignored: Sequence[str] = ()
    """Keys of the context or the features that are past what the learner can read."""


class Learner(ABC):
    """Gives each candidate a probability, and learns from losses.

    A learner takes many offers or outcomes at once. Its results must be identical, bit for bit,
    however they are split into calls, because a restart or a rebuild splits them differently.
    """

    state_version: ClassVar[int] = 1
    """Goes up whenever the layout of `dump` changes, with an entry in `upgrades`."""
    upgrades: ClassVar[Upgrades] = {}

    def check(self, arms: Sequence[Arm]) -> None:  # noqa: B027 - most learners take any arm
        """Raise `UnsuitableError`, naming the arm and the remedy, if one cannot be offered."""

    @abstractmethod
    def distributions(self, offers: Offers, randomness: Randomness) -> Floats:
        """Returns a row for each offer, with each arm's probability and then padding zeros.

        This must not change the state. `randomness` stays the same until the next outcome is
        learned, so a learner may cache its answer to an offer until then.
        """

    def among(self, offer: Offer, randomness: Randomness) -> SubsetDistribution:
        """Returns the distributions over subsets of the offer, for rankings and caps.

        Override this to do only once the work that all subsets share.
        """

        def distribution(places: Sequence[int]) -> list[float]:
            [row] = self.distributions(Offers.of([offer.only(places)]), randomness)
            return list(row.tolist())

        return distribution

    @property
    def chooses_by_request(self) -> bool:
        """Whether the best arm clearly varies from one request to the next."""
        return False

    def expected_losses(self, offer: Offer) -> Sequence[float]:
        """Ranks the arms for backups, without optimism. Only the order of the values counts."""
        return [0.0] * len(offer.arms)

    @abstractmethod
    def update(self, outcomes: Outcomes, randomness: Randomness) -> Ints:
        """Learns the outcomes in order, and returns the `Treatment` of each.

        The outcome at index n may use `randomness.after(n)`.
        """

    def revise(self, revision: Revision) -> None:  # noqa: B027 - most take each outcome once
        """Takes a revision. It is only called if the learner's settings have `follows_time`."""

    def end_windows(self, made_at: Instant) -> None:  # noqa: B027 - likewise
        """Notes that the windows of all decisions made up to `made_at` have ended."""

    def forget(  # noqa: B027 - most learners keep nothing of a context
        self, contexts: Sequence[Mapping[str, Any] | None], arms: Sequence[Arm]
    ) -> None:
        """Removes everything that could reveal these contexts. `arms` were played in them."""

    def explain(self, offers: Sequence[Offer]) -> Explanation:
        """Describes how these recent contexts affect the choices. It must not change the state."""
        return Explanation()

    @abstractmethod
    def dump(self) -> State:
        """Returns all that was learned. Its size does not grow with the number of decisions.

        The result may share arrays with the learner, so store it before anything more is learned.
        """

    @abstractmethod
    def restore(self, state: State) -> None:
        """Makes a new learner behave, bit for bit, like the one that dumped `state`."""


class SequentialLearner(Learner):
    """A learner that handles one offer or one outcome at a time."""

    reads_only_arms: ClassVar[bool] = False
    """True if the learner reads only an offer's arms, so offers of the same arms share an answer.
    """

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
    """True if the learner keeps to one arm between outcomes, so late outcomes call for a floor."""

    needs_probabilities: ClassVar[bool] = False
    """True if the learner weights outcomes by their propensity, which imports must then give."""

    follows_time: ClassVar[bool] = False
    """True if the learner wants outcomes in the order of their decisions, and every `Revision`."""

    @property
    def false_feedback_share(self) -> float:
        """The share of feedback that may be false, which the verdict allows for too."""
        return 0.0

    @abstractmethod
    def build(self) -> Learner:
        """Returns a learner that has seen nothing yet."""

    def under_noise(self, scale: float, width: float) -> Self:
        """Adapts the settings to a private experiment, whose outcomes are divided by `width`.

        `scale` bounds the root mean square of those outcomes, including the privacy noise.
        """
        return self
