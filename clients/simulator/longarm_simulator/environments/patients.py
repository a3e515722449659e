"""The best reminder depends on facts about a patient that must not leave their device."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from longarm_simulator.environments.base import Arm, Environment, Hints, Round, Scenario

_DECLARED = {"age": ("young", "old"), "condition": ("asthma", "diabetes")}
_ARMS = Arm("gentle"), Arm("strict"), Arm("playful")
_USUAL_RATE, _BEST_RATE = 0.3, 0.6


def _reminders(rounds: int, rng: np.random.Generator) -> Environment:
    contexts = [
        dict(zip(_DECLARED, values, strict=True)) for values in product(*_DECLARED.values())
    ]
    best = rng.permutation(len(contexts)) % len(_ARMS)
    rates = np.where(np.eye(len(_ARMS))[best], _BEST_RATE, _USUAL_RATE)

    def play() -> Iterator[Round]:
        for cell in rng.integers(len(contexts), size=rounds).tolist():
            taken = (rng.random(len(_ARMS)) < rates[cell]).astype(float)
            yield Round(_ARMS, taken.tolist(), rates[cell].tolist(), _BEST_RATE, contexts[cell])

    return Environment("reward", _ARMS, Hints(moment=2, scale=0.7), play())


SCENARIOS = (
    Scenario(
        "reminders",
        "The best of three reminders depends on a patient's age and condition",
        _reminders,
        _DECLARED,
    ),
)
