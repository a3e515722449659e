"""LightGBM, one model an arm, with the inverse-gap weighting of Foster and Rakhlin (2020)."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.arena.peers.encoding import Encoding
from benchmarks.arena.rivals import Rival
from longarm.learners.base import Treatment
from longarm.learners.offers import Offer, Offers
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness
from longarm_simulator.environments.synthetic import Array

_GROWTH = 1.15
_TREES = 40
_FEWEST_ROWS = 8
_SETTINGS = {
    "objective": "regression",
    "extra_trees": True,
    "num_leaves": 16,
    "learning_rate": 0.15,
    "min_data_in_leaf": 2,
    "min_data_in_bin": 1,
    "max_bin": 63,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}

_Model = Callable[[Array], Any]


class BoostedTrees(Rival):
    """Keeps its whole log, and fits again whenever the log has grown by 15%."""

    def __init__(self, encoding: Encoding, greed: float, seed: int) -> None:
        self._encoding = encoding
        self._greed = greed
        self._seed = seed
        self._features: list[list[Array]] = [[] for _ in range(encoding.arms)]
        self._losses: list[list[float]] = [[] for _ in range(encoding.arms)]
        self._models = [self._fit(arm) for arm in range(encoding.arms)]
        self._fitted = [0] * encoding.arms
        self._learned = 0

    def distributions(self, offers: Offers, randomness: Randomness) -> Array:
        """Predicting for a batch costs little more than for one offer."""
        if self._learned > _GROWTH * sum(self._fitted):
            self._refit()
        features = np.array([self._encoding.features(offer.context) for offer in offers])
        losses = np.column_stack([model(features) for model in self._models])
        gaps = losses - losses.min(axis=1, keepdims=True)
        arms = len(self._models)
        probabilities = 1 / (arms + self._greed * math.sqrt(arms * self._learned) * gaps)
        leads = gaps == 0
        probabilities += (
            leads * ((1 - probabilities.sum(axis=1)) / leads.sum(axis=1))[:, np.newaxis]
        )
        return np.asarray(probabilities)

    def probabilities(self, offer: Offer, randomness: Randomness) -> Sequence[float]:
        return list(self.distributions(Offers.of([offer]), randomness)[0])

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        choice = outcome.choice
        self._features[choice.index].append(self._encoding.features(choice.offer.context))
        self._losses[choice.index].append(self._encoding.loss(outcome.loss))
        self._learned += 1
        return Treatment.USED

    def _refit(self) -> None:
        for arm, losses in enumerate(self._losses):
            if len(losses) > self._fitted[arm]:
                self._models[arm], self._fitted[arm] = self._fit(arm), len(losses)

    def _fit(self, arm: int) -> _Model:
        import lightgbm

        losses = self._losses[arm]
        if len(losses) < _FEWEST_ROWS or min(losses) == max(losses):
            # One imagined best outcome keeps an arm in play until it has been tried enough.
            hope = fmean([-1.0, *losses])
            return lambda features: np.full(len(features), hope)
        data = lightgbm.Dataset(np.array(self._features[arm]), np.array(losses))
        booster = lightgbm.train(_SETTINGS | {"seed": self._seed}, data, _TREES)
        return lambda features: booster.predict(features, num_threads=1)
