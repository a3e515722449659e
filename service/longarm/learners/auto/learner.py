"""Connects the models of `auto` to the `Learner` interface."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, ClassVar, Literal, Self

import msgspec
import numpy as np
from pydantic import Field

from longarm.common.arrays import Ints
from longarm.common.instants import Instant
from longarm.learners.auto.arrays import Array
from longarm.learners.auto.assumptions import Assumptions
from longarm.learners.auto.block import Block, block_of
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.features import read_played
from longarm.learners.auto.explanation import explain
from longarm.learners.auto.exploration import Prediction, probabilities
from longarm.learners.auto.hurdle import Hurdle
from longarm.learners.base import Explanation, Learner, LearnerSettings, State, SubsetDistribution
from longarm.learners.offers import Arm, Offer, Offers
from longarm.learners.outcomes import Outcomes, Revision
from longarm.learners.randomness import Randomness

# The most arms, over all offers, that are scored in one step. This bounds the memory that a batch
# takes, and changes no result.
_MOST_AT_ONCE = 2_048


class AutoSettings(LearnerSettings):
    """The default. It finds the outcomes' scale and tails, follows drift, and uses context."""

    kind: Literal["auto"] = "auto"

    contamination: float = Field(default=0.0, ge=0, lt=0.5)
    """The share of feedback that may be false, such as a bot's. Outliers are ignored unless they
    are over twice as common as this."""

    follows_time: ClassVar[bool] = True

    _is_private: bool = False

    @property
    def false_feedback_share(self) -> float:
        return self.contamination

    def build(self) -> "Auto":
        return Auto(self.contamination, self._is_private)

    def under_noise(self, scale: float, width: float) -> Self:
        private = self.model_copy()
        private._is_private = True
        return private


class Auto(Learner):
    state_version = 3

    def __init__(self, contamination: float, is_private: bool = False) -> None:
        self._assumptions = Assumptions(contamination, is_private)
        self._hurdle = Hurdle()
        self._last_answer: tuple[object, Array] | None = None

    def distributions(self, offers: Offers, randomness: Randomness) -> Array:
        if not any(model.context.is_trusted for model in self._hurdle.models):
            return offers.by_arm_set(self._without_context)
        counts = np.fromiter(map(len, offers.arms), np.int64, len(offers))
        matrix = np.zeros((len(offers), counts.max()))
        for rows in _rows_by_arm_count(counts):
            some = offers if len(rows) == len(offers) else offers.take(rows)
            matrix[rows, : counts[rows[0]]] = self._probabilities(self._prediction(some))
        return matrix

    @property
    def chooses_by_request(self) -> bool:
        return self._hurdle.exploration_state.steadiness < C.least_steadiness

    def _without_context(self, arms: Sequence[Arm]) -> Array:
        """Without context the distribution changes only when the beliefs do, so it is cached."""
        question = [model.beliefs for model in self._hurdle.models], arms
        if not self._last_answer or self._last_answer[0] != question:
            prediction = self._prediction(Offers.of([Offer(arms)]))
            self._last_answer = question, self._probabilities(prediction)[0]
        return self._last_answer[1]

    def _prediction(self, offers: Offers) -> Prediction:
        """Combines the settled outcomes with feedback from before and after the windows."""
        hurdle, main = self._hurdle, self._hurdle.main
        prediction = hurdle.prediction(offers)
        if not hurdle.incomplete.says_anything or self.chooses_by_request:
            return prediction
        complete = prediction if main.noise.radius else None
        return hurdle.incomplete.revised(complete, offers, main.outcomes)

    def _probabilities(self, prediction: Prediction) -> Array:
        incomplete, exploration_state = self._hurdle.incomplete, self._hurdle.exploration_state
        if incomplete.says_anything:
            exploration_state = exploration_state._replace(
                outcomes=max(exploration_state.outcomes, incomplete.pending)
            )
        elif not self._hurdle.main.noise.radius:
            return np.full(prediction.means.shape, 1 / prediction.means.shape[1])
        return probabilities(prediction, exploration_state)

    def among(self, offer: Offer, randomness: Randomness) -> SubsetDistribution:
        whole = self._prediction(Offers.of([offer]))

        def distribution(places: Sequence[int]) -> list[float]:
            chosen = np.array(places)
            some = Prediction(*(figures.take(chosen, axis=1) for figures in whole))
            return list(self._probabilities(some)[0].tolist())

        return distribution

    def expected_losses(self, offer: Offer) -> Sequence[float]:
        losses: list[float] = self._hurdle.prediction(Offers.of([offer])).means[0].tolist()
        return losses

    def blank(self) -> "Auto":
        """Returns a learner with the same `contamination` that has seen nothing."""
        return Auto(self._assumptions.contamination)

    def forecast(self, offers: Offers) -> Array:
        """Returns the expected losses and their standard errors, each indexed by offer and arm."""
        counts = np.fromiter(map(len, offers.arms), np.int64, len(offers))
        found = np.zeros((2, len(offers), counts.max()))
        for rows in _rows_by_arm_count(counts):
            prediction = self._hurdle.prediction(offers.take(rows))
            found[:, rows, : counts[rows[0]]] = prediction.means, prediction.errors
        return found

    def update(self, outcomes: Outcomes, randomness: Randomness) -> Ints:
        treatments = np.zeros(len(outcomes), np.int64)
        if treated := self._hurdle.take(block_of(outcomes), self._assumptions):
            treatments[list(treated)] = list(treated.values())
        return treatments

    def revise(self, revision: Revision) -> None:
        # Incomplete outcomes are only used under the default assumptions: their comparison has no
        # guard against false feedback, and privacy noise would drown it.
        if self._assumptions == Assumptions() and self._hurdle.incomplete.add(revision):
            self._last_answer = None

    def end_windows(self, made_at: Instant) -> None:
        if self._hurdle.incomplete.early.drop_until(made_at):
            self._last_answer = None

    def forget(self, contexts: Sequence[Mapping[str, Any] | None], arms: Sequence[Arm]) -> None:
        rows, features = read_played(contexts, arms)
        erased = Block(arms=[arm.name for arm in arms], contexts=rows, features=features)
        if self._hurdle.opening is not None:
            self._hurdle.opening.erase(set(rows))
        for model in self._hurdle.models:
            model.erase(erased)

    def explain(self, offers: Sequence[Offer]) -> Explanation:
        return explain(self._hurdle, offers)

    def dump(self) -> State:
        state: State = msgspec.to_builtins(
            self._hurdle, builtin_types=(bytes, np.ndarray), enc_hook=np.generic.item
        )
        return state

    def restore(self, state: State) -> None:
        self._hurdle = msgspec.convert(deepcopy(state), Hurdle)
        self._last_answer = None
        self._hurdle.main.catch_up(self._assumptions)


def _rows_by_arm_count(counts: Ints) -> Iterator[list[int]]:
    """Groups the rows into batches whose offers all have the same number of arms."""
    for count in set(counts.tolist()):
        rows, size = np.flatnonzero(counts == count).tolist(), max(1, _MOST_AT_ONCE // count)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))
