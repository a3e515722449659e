"""What the K-armed baselines share: they know all their arms in advance."""

from abc import abstractmethod
from collections.abc import Sequence

from longarm.learners.base import SequentialLearner, Treatment
from longarm.learners.offers import Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness

_NEWTON_STEPS = 100
_TOLERANCE = 1e-10


class FixedArmsBaseline(SequentialLearner):
    """Offered only some of its arms, it plays them in their usual proportions."""

    def __init__(self, arms: Sequence[str]) -> None:
        self._positions = {name: position for position, name in enumerate(arms)}

    @abstractmethod
    def _weights(self) -> Sequence[float]:
        """Returns positive numbers in proportion to the arms' probabilities."""

    @abstractmethod
    def _update(self, played: int, probability: float, loss: float) -> Treatment:
        """Take in the loss of the arm at position `played`."""

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        weights = self._weights()
        offered = [weights[self._positions[arm.name]] for arm in offer.arms]
        total = sum(offered)
        return [weight / total for weight in offered]

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        choice = outcome.choice
        return self._update(self._positions[choice.arm.name], choice.probability, outcome.loss)


def normalised_powers(values: Sequence[float], power: float) -> list[float]:
    """(value + z)^(−power) for each value, with the z that makes them sum to 1."""
    least = min(values)
    gaps = [value - least for value in values]
    shift = 1.0
    for _ in range(_NEWTON_STEPS):
        terms = [(gap + shift) ** -power for gap in gaps]
        total = sum(terms)
        if total < 1 + _TOLERANCE:
            break
        # Newton's step on total^(−1/power), which is concave and nearly linear in the shift.
        slope = sum(term / (gap + shift) for term, gap in zip(terms, gaps, strict=True))
        shift += (total ** (1 / power) - 1) * total / slope
    return terms
