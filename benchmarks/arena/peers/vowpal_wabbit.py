"""Vowpal Wabbit on a table, with every feature of the context crossed with the arm."""

from collections.abc import Sequence

from benchmarks.arena.peers.encoding import Encoding
from benchmarks.arena.rivals import Rival, vw_features
from longarm.learners.base import Treatment
from longarm.learners.offers import Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness

REGCB = "--regcbopt --mellowness 0.001 --cb_type mtr --cb_min_cost -1 --cb_max_cost 0"
COVER = "--cover 4 --psi 0.1 --nounif --cb_type dr"
SQUARECB = "--squarecb --gamma_scale 1000 --gamma_exponent 0.5 --cb_type mtr"


class TableWabbit(Rival):
    def __init__(self, encoding: Encoding, exploration: str, learning_rate: float) -> None:
        from vowpalwabbit import Workspace

        options = f"--cb_explore_adf -q ca {exploration} --learning_rate {learning_rate}"
        self._workspace = Workspace(options, quiet=True)
        self._encoding = encoding
        self._arms = [f"|a arm{position}" for position in range(encoding.arms)]

    def probabilities(self, offer: Offer, randomness: Randomness) -> Sequence[float]:
        probabilities: list[float] = self._workspace.predict([self._shared(offer), *self._arms])
        return probabilities

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        choice, arms = outcome.choice, self._arms.copy()
        label = f"0:{self._encoding.loss(outcome.loss)}:{choice.probability}"
        arms[choice.index] = f"{label} {arms[choice.index]}"
        self._workspace.learn([self._shared(choice.offer), *arms])
        return Treatment.USED

    def _shared(self, offer: Offer) -> str:
        return f"shared |c {vw_features(self._encoding.features(offer.context).tolist())}"
