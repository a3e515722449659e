"""Some outcomes are false. The true means are those of the honest outcomes alone."""

import numpy as np

from longarm_simulator.environments.base import Hints
from longarm_simulator.environments.synthetic import (
    Array,
    NoiseModel,
    gaps,
    happens,
    steady,
    student_noise,
    synthetic,
)

_BOTS = 0.01
_BASKET = 40.0
_BASKET_SPREAD = 0.4


def _polluted(honest: NoiseModel, false_outcomes: Array) -> NoiseModel:
    return lambda means, rng: np.where(
        happens(_BOTS, means, rng), false_outcomes, honest(means, rng)
    )


def _purchases(means: Array, rng: np.random.Generator) -> Array:
    baskets = _BASKET * rng.lognormal(-(_BASKET_SPREAD**2) / 2, _BASKET_SPREAD, means.shape)
    return happens(means / _BASKET, means, rng) * baskets


SCENARIOS = (
    synthetic(
        "bots",
        "1% of reports come from bots that smear the best arm and praise the others",
        "loss",
        steady(0.5 * gaps()),
        _polluted(student_noise(3), false_outcomes=np.where(gaps() == 0, 1_000.0, -1_000.0)),
        Hints(moment=2, scale=1.81, contamination=_BOTS),
    ),
    synthetic(
        "polluted-revenue",
        "Revenue from four offers; bots, 1% of visitors, fake $5,000 orders on the worst three",
        "reward",
        steady(_BASKET * np.array([0.3, 0.2, 0.15, 0.1])),
        _polluted(_purchases, false_outcomes=np.array([0.0, 5_000, 5_000, 5_000])),
        Hints(moment=2, scale=24, contamination=_BOTS),
    ),
)
