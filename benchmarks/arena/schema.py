"""Feature engineering for the learners that need it. `auto` does not use it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, pstdev
from typing import Any

from benchmarks.arena.flatten import flatten, is_number
from longarm.common.arrays import Floats, Ints
from longarm.learners.base import Learner, State
from longarm.learners.offers import Arm, Choice, Offer, Offers
from longarm.learners.outcomes import Outcome, Outcomes
from longarm.learners.randomness import Randomness
from longarm_simulator.environments.base import Round

_RAREST = 0.02


class Schema:
    """An encoding made from sample rounds. It standardises numbers, one-hot encodes words, and
    leaves out ids."""

    def __init__(self, sample: Iterable[Round]) -> None:
        rounds = list(sample)
        values = defaultdict(list)
        for round_ in rounds:
            for name, value in flatten(round_.context).items():
                values[name].append(value)
        self._columns = {
            name: (fmean(seen), pstdev(seen) or 1.0) if is_number(name) else (0.0, 1.0)
            for name, seen in values.items()
            if len(seen) > _RAREST * len(rounds)
        }
        self._arms = [arm.name for arm in rounds[0].arms]
        self._sample = rounds

    def longest_vector(self) -> float:
        """Returns a safe bound on a vector's length: twice the longest in the sample."""
        offers = (Offer([Arm(a.name, a.features) for a in r.arms], r.context) for r in self._sample)
        return 2 * max(math.hypot(*_vector(arm)) for o in offers for arm in self.vectors(o))

    def context(self, context: Mapping[str, Any] | None) -> list[float]:
        flat = flatten(context)
        return [(flat.get(name, mean) - mean) / sd for name, (mean, sd) in self._columns.items()]

    def vectors(self, offer: Offer) -> list[Arm]:
        """Returns each arm's vector plus a constant. An arm without one gets its own columns."""
        if offer.arms[0].features:
            return [Arm(arm.name, [*_vector(arm), 1.0]) for arm in offer.arms]
        block = [1.0, *self.context(offer.context)]
        blank = [0.0] * len(block)
        return [
            Arm(
                arm.name, [x for name in self._arms for x in (block if name == arm.name else blank)]
            )
            for arm in offer.arms
        ]


class WithVectors(Learner):
    """Lets a learner that takes only vectors play any scenario."""

    def __init__(self, learner: Learner, schema: Schema) -> None:
        self._learner = learner
        self._schema = schema

    def distributions(self, offers: Offers, randomness: Randomness) -> Floats:
        vectors = Offers.of([Offer(self._schema.vectors(offer)) for offer in offers])
        return self._learner.distributions(vectors, randomness)

    def update(self, outcomes: Outcomes, randomness: Randomness) -> Ints:
        translated = Outcomes.of([self._translated(one) for one in outcomes])
        return self._learner.update(translated, randomness)

    def _translated(self, outcome: Outcome) -> Outcome:
        played = Offer([outcome.choice.arm], outcome.choice.offer.context)
        choice = Choice(Offer(self._schema.vectors(played)), [outcome.choice.probability], 0)
        return Outcome(choice, outcome.loss, outcome.scale)

    def dump(self) -> State:
        return self._learner.dump()

    def restore(self, state: State) -> None:
        self._learner.restore(state)


def _vector(arm: Arm) -> Iterable[float]:
    return arm.features if isinstance(arm.features, Sequence) else flatten(arm.features).values()
