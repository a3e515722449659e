"""What every learner must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from longarm.common.arrays import Floats, Ints, padded
from longarm.common.instants import Instant
from longarm.common.versions import Upgrades
from longarm.learners.offers import Arm, Offer, Offers
from longarm.learners.outcomes import Outcome, Outcomes, Revision
from longarm.learners.randomness import Randomness

State = dict[str, Any]
"""None, booleans, numbers, strings, lists, string-keyed dicts (in order) and numpy arrays."""


SubsetDistribution = Callable[[Sequence[int]], Sequence[float]]
"""Takes indices into an offer's arms, and returns the distribution if only those were offered."""


class UnsuitableError(ValueError):
    """The learner cannot work with these settings or arms. Users read the message."""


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
