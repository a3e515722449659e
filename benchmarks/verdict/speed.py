"""How soon a true winner is named, and how well `longarm plan` foresees it."""

from typing import NamedTuple

from benchmarks.verdict.runs import Variant
from benchmarks.verdict.world import Audience, Outcome, World, clicks, normal, orders
from longarm.experiments.planning import SampleSizePlan

WAYS = {
    "default": Variant(),
    "decide": Variant({"goal": "decide"}),
    "uniform": Variant({"learner": {"kind": "uniform"}}),
}


class Race(NamedTuple):
    world: World
    plan: SampleSizePlan | None = None


def _world(name: str, means: list[float], decisions: int, outcome: Outcome = clicks) -> World:
    arms = {f"arm {number}": mean for number, mean in enumerate(means)}
    return World(name, "", [Audience(1, arms)], outcome, decisions)


RACES = [
    Race(_world("10% and 30% click", [0.1, 0.3], 4_000), SampleSizePlan(0.1, 0.2)),
    Race(_world("10% and 15% click", [0.1, 0.15], 6_000), SampleSizePlan(0.1, 0.05)),
    Race(_world("10%, 12% and 25% buy, σ = 0.7", [0.1, 0.12, 0.25], 5_000, orders(0.7))),
    Race(
        _world("One of four is 0.3 deviations ahead", [0, 0, 0, 0.3], 5_000, normal(1)),
        SampleSizePlan(0, 0.3, deviation=1, arms=4),
    ),
    Race(_world("10%, 15%, 20%, 24% and 32% click", [0.1, 0.15, 0.2, 0.24, 0.32], 8_000)),
    Race(_world("Eight arms, 0.25 deviations apart", [n / 4 for n in range(8)], 8_000, normal(1))),
]
