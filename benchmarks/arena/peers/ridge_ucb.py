"""LinUCB with one ridge regression an arm: Li, Chu, Langford and Schapire (2010)."""

import numpy as np

from benchmarks.arena.peers.encoding import Encoding
from benchmarks.arena.rivals import Rival
from longarm.learners.base import Treatment
from longarm.learners.offers import Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness
from longarm_simulator.environments.synthetic import Array

_RIDGE = 0.3


class RidgeUcb(Rival):
    """Its features are centred, and scaled to a mean square length of 1."""

    def __init__(self, encoding: Encoding, bonus: float) -> None:
        self._encoding = encoding
        self._bonus = bonus
        self._centre = encoding.sample.mean(axis=0)
        self._length = float(np.sqrt(encoding.sample.var(axis=0).sum())) or 1.0
        size = len(self._centre) + 1
        self._inverses = np.tile(np.eye(size) / _RIDGE, (encoding.arms, 1, 1))
        self._coefficients = np.zeros((encoding.arms, size))

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        vector = self._vector(offer)
        widths = np.sqrt(self._inverses @ vector @ vector)
        scores = self._coefficients @ vector - self._bonus * widths
        leads = scores == scores.min()
        probabilities: list[float] = (leads / leads.sum()).tolist()
        return probabilities

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        arm, vector = outcome.choice.index, self._vector(outcome.choice.offer)
        direction = self._inverses[arm] @ vector
        gain = direction / (1 + direction @ vector)
        residual = self._encoding.loss(outcome.loss) - self._coefficients[arm] @ vector
        self._coefficients[arm] += gain * residual
        self._inverses[arm] -= np.outer(gain, direction)
        return Treatment.USED

    def _vector(self, offer: Offer) -> Array:
        return np.append((self._encoding.features(offer.context) - self._centre) / self._length, 1)
