"""What `longarm demo` plays."""

from dataclasses import dataclass

import numpy as np

from longarm_simulator.contenders import DEFAULT_LEARNERS
from longarm_simulator.environments.base import Hints, Scenario
from longarm_simulator.environments.catalogue import SCENARIOS
from longarm_simulator.environments.synthetic import happens, steady, synthetic
from longarm_simulator.plan import Plan


@dataclass(frozen=True)
class Showing:
    scenario: Scenario
    learners: tuple[str, ...]
    plan: Plan
    note: str


_SIDE_EFFECTS = synthetic(
    "side-effects",
    "Three doses; each answer is noised before it leaves the patient",
    "loss",
    steady(np.array([0.2, 0.5, 0.7])),
    lambda means, rng: happens(means, means, rng),
    Hints(moment=2, scale=1),
)

SHOWINGS = (
    Showing(
        SCENARIOS["polluted-revenue"],
        DEFAULT_LEARNERS,
        Plan(rounds=5_000, batch=50),
        "thompson is a plain bandit, and takes the fake orders for real ones. auto, Longarm's "
        "default, is told that 1% of the reports may be false, but not which.",
    ),
    Showing(
        _SIDE_EFFECTS,
        ("auto",),
        Plan(
            rounds=2_000,
            batch=50,
            privacy={"epsilon": 1.0, "low": 0.0, "high": 1.0, "mechanism": "laplace"},
        ),
        "The server sees no true answer here, only noised ones.",
    ),
)
