"""Other bandit libraries, behind the learner interface. Each is imported only when it plays."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.arena.schema import Schema
from longarm.learners.base import SequentialLearner, State, Treatment
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.randomness import Randomness
from longarm.learners.thompson import WARM_UP


class Rival(SequentialLearner):
    """A learner that lasts for one run, and is never stored."""

    def dump(self) -> State:
        raise NotImplementedError("a rival is never stored")

    def restore(self, state: State) -> None:
        raise NotImplementedError("a rival is never stored")


@dataclass(slots=True)
class _Sums:
    count: int = 0
    total: float = 0.0
    squares: float = 0.0


class TextbookThompson(Rival):
    """Plays the winner of one posterior draw, after the same warm-up as the served `thompson`.

    Both choose from the same distribution. This one computes no probabilities, which makes it
    several times faster, so it can run on many more seeds.
    """

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._sums: dict[str, _Sums] = {}

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        draws = [self._draw(self._sums.get(arm.name)) for arm in offer.arms]
        least = min(draws)
        share = 1 / draws.count(least)
        return [share if draw == least else 0.0 for draw in draws]

    def _draw(self, sums: _Sums | None) -> float:
        if sums is None or sums.count < WARM_UP:
            return -math.inf
        mean = sums.total / sums.count
        variance = max(0.0, sums.squares - sums.total * mean) / (sums.count - 1)
        return self._random.gauss(mean, math.sqrt(variance / sums.count))

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        sums = self._sums.setdefault(outcome.choice.arm.name, _Sums())
        sums.count += 1
        sums.total += outcome.loss
        sums.squares += outcome.loss**2
        return Treatment.USED


class River(Rival):
    """ε-greedy with ε = 0.1, after one pull of each arm."""

    def __init__(self, seed: int) -> None:
        from river.bandit import EpsilonGreedy

        self._policy = EpsilonGreedy(epsilon=0.1, burn_in=1, seed=seed)

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        return _only(self._policy.pull([arm.name for arm in offer.arms]), offer.arms)

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        self._policy.update(outcome.choice.arm.name, -outcome.loss)
        return Treatment.USED


class MabWiser(Rival):
    """UCB1 on rewards divided by the hinted scale, after one pull of each arm."""

    def __init__(self, arms: Sequence[str], scale: float, seed: int) -> None:
        from mabwiser.mab import MAB, LearningPolicy

        self._bandit = MAB(list(arms), LearningPolicy.UCB1(alpha=1), seed=seed)
        self._untried = list(arms)
        self._scale = scale

    def probabilities(self, offer: Offer, randomness: Randomness) -> list[float]:
        return _only(self._untried[0] if self._untried else self._bandit.predict(), offer.arms)

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        name = outcome.choice.arm.name
        self._untried = [arm for arm in self._untried if arm != name]
        self._bandit.partial_fit([name], [-outcome.loss / self._scale])
        return Treatment.USED


class VowpalWabbit(Rival):
    """SquareCB on raw outcomes, with every feature of the context crossed with the arm's."""

    def __init__(self, schema: Schema, options: str = "") -> None:
        from vowpalwabbit import Workspace

        self._workspace = Workspace(f"--cb_explore_adf --squarecb -q ca {options}", quiet=True)
        self._schema = schema

    def probabilities(self, offer: Offer, randomness: Randomness) -> Sequence[float]:
        probabilities: list[float] = self._workspace.predict(self._lines(offer))
        return probabilities

    def learn(self, outcome: Outcome, randomness: Randomness) -> Treatment:
        choice = outcome.choice
        lines = self._lines(choice.offer)
        played = choice.index - len(choice.offer.arms)
        lines[played] = f"0:{outcome.loss}:{choice.probability} {lines[played]}"
        self._workspace.learn(lines)
        return Treatment.USED

    def _lines(self, offer: Offer) -> list[str]:
        shared = (
            [f"shared |c {vw_features(self._schema.context(offer.context))}"]
            if offer.context
            else []
        )
        return shared + [
            f"|a {vw_features(arm.features) if isinstance(arm.features, Sequence) else arm.name}"
            for arm in offer.arms
        ]


def vw_features(values: Sequence[float]) -> str:
    return " ".join(f"x{index}:{value:.5g}" for index, value in enumerate(values) if value)


def _only(name: str, arms: Sequence[Arm]) -> list[float]:
    return [float(arm.name == name) for arm in arms]
