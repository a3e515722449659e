"""`auto` as a learner: outcomes wait in a block, and each full block revises the model."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import groupby
from typing import ClassVar, Literal

import msgspec
import numpy as np
from pydantic import Field

from longarm.learners.auto.arrays import Array
from longarm.learners.auto.context.features import read_played
from longarm.learners.auto.explanation import explain
from longarm.learners.auto.exploration import Outlook, chances
from longarm.learners.auto.model import Model, Waiting
from longarm.learners.auto.upgrades import from_version_1
from longarm.learners.base import (
    Among,
    Explanation,
    Ints,
    Learner,
    LearnerSettings,
    Offer,
    Offers,
    Outcomes,
    State,
    padded,
)
from longarm.learners.randomness import Randomness

# Arms that are scored at once. It bounds the memory that a batch takes, and changes no result.
_MOST_AT_ONCE = 512


class AutoSettings(LearnerSettings):
    """The default: it finds the scale and the tails itself, follows drift, and uses context."""

    kind: Literal["auto"] = "auto"

    contamination: float = Field(default=0.0, ge=0, lt=0.5)
    """The share of reports that may be lies, such as a bot's. Outliers are ignored unless they
    are over twice as common as this."""

    @property
    def share_of_lies(self) -> float:
        return self.contamination

    def build(self) -> "Auto":
        return Auto(self.contamination)


class Auto(Learner):
    state_version = 2
    upgrades: ClassVar = {1: from_version_1}

    def __init__(self, contamination: float) -> None:
        self._contamination = contamination
        self._model = Model()
        self._last_answer: tuple[object, Sequence[float]] | None = None

    def distributions(self, offers: Offers, randomness: Randomness) -> Array:
        if not self._model.context.is_in_use:
            is_segmented = offers.is_segmented
            return offers.by_arm_set(
                lambda arms: self._without_context(Offer(arms, is_segmented=is_segmented))
            )
        return padded(row for alike in _alike(list(offers)) for row in self._chances(alike))

    def _without_context(self, offer: Offer) -> Sequence[float]:
        question = offer.arms, offer.is_segmented
        if not self._last_answer or self._last_answer[0] != question:
            self._last_answer = question, tuple(self._chances([offer])[0])
        return self._last_answer[1]

    def _chances(self, offers: Sequence[Offer]) -> list[list[float]]:
        return self._chances_by(self._model.outlook(offers), offers[0].is_segmented)

    def _chances_by(self, outlook: Outlook, is_segmented: bool) -> list[list[float]]:
        model, (offers, arms) = self._model, outlook.means.shape
        if not model.noise.radius:
            return [[1 / arms] * arms for _ in range(offers)]
        rows: list[list[float]] = chances(outlook, model.setting, is_segmented).tolist()
        return rows

    def among(self, offer: Offer, randomness: Randomness) -> Among:
        whole = np.array(self._model.outlook([offer]))
        return lambda places: self._chances_by(Outlook(*whole[..., places]), offer.is_segmented)[0]

    def expected_losses(self, offer: Offer) -> Sequence[float]:
        losses: list[float] = self.forecast(offer)[0].tolist()
        return losses

    def blank(self) -> "Auto":
        """One with the same settings that has seen nothing."""
        return Auto(self._contamination)

    def forecast(self, offer: Offer) -> Array:
        """Each arm's expected loss, and its standard error, as two rows."""
        model = self._model
        outlook = model.outlook([offer])
        means = outlook.means[0] + model.origin + model.level.usual
        return np.array([means, np.sqrt(outlook.variances[0])])

    def update(self, outcomes: Outcomes, randomness: Randomness) -> Ints:
        model, treatments, has_lies = self._model, [], bool(self._contamination)
        for at, outcome in enumerate(outcomes):
            choice = outcome.choice
            offer, arm = choice.offer, choice.arm
            row, fingerprint = read_played(offer.context, arm.features)
            one = Waiting(
                arm.name,
                float(outcome.loss),
                choice.probability,
                has_lies and not outcome.defaulted,
                outcome.is_timed,
                row,
                fingerprint,
                len(offer.arms),
            )
            treatments.append(model.receive(one))
            if model.is_due:
                model = self._model = model.reviewed(self._contamination, randomness.after(at))
                self._last_answer = None
        return np.array(treatments, np.int64)

    def explain(self, offers: Sequence[Offer]) -> Explanation:
        return explain(self._model, offers)

    def dump(self) -> State:
        return self._model.dump()

    def restore(self, state: State) -> None:
        self._model = msgspec.convert(deepcopy(state), Model)
        self._last_answer = None


def _alike(offers: Sequence[Offer]) -> Iterator[Sequence[Offer]]:
    """Runs of offers with the same number of arms, all segmented or none."""
    for (arms, _), run in groupby(offers, key=lambda offer: (len(offer.arms), offer.is_segmented)):
        alike, size = list(run), max(1, _MOST_AT_ONCE // arms)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
