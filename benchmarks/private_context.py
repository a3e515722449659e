"""What a private context costs, how often its verdicts are wrong, and how well they are planned.

Each run has 50,000 people a day for 28 days, and two tables a day. The devices' subsets are drawn
here by the array. The tables, the sums and the verdicts are the service's own.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import mean, median, stdev
from typing import Any

import numpy as np

from longarm.common.arrays import Bools, Floats
from longarm.common.logs import Log
from longarm.decisions.readers.cell_evidence import analysis_of, terms_of
from longarm.experiments.candidates import Catalog
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.randomness import seed_from
from longarm.local_decisions.private.making import next_table
from longarm.private_context.analysis import CellAnalysis
from longarm.private_context.arm_table import ArmTable
from longarm.private_context.planning import CellPlan
from longarm.private_context.subset_selection import SubsetSelection
from longarm.private_context.sums import CellSums, Reports
from longarm.verdict.grid import DAY

_TABLES_A_DAY = 2


@dataclass(frozen=True)
class World:
    epsilon: float
    rate: float = 0.3
    gap: float = 0.1
    best: str = "by cell"
    """Or `everywhere`, where one arm is ahead in every cell, or `nowhere`."""
    values: tuple[int, ...] = (2, 3)
    arms: int = 4
    people_a_day: int = 50_000
    days: int = 28
    goal: str = "earn"
    swing: float = 0.0
    """By this share, all the rates and the first cell's size rise and fall each week."""

    @property
    def cells(self) -> int:
        return int(np.prod(self.values))

    def means(self, rng: np.random.Generator) -> Floats:
        best = rng.integers(self.arms, size=self.cells if self.best == "by cell" else 1)
        ahead = np.broadcast_to(np.eye(self.arms)[best], (self.cells, self.arms))
        return self.rate + self.gap * (self.best != "nowhere") * ahead

    def experiment(self, seed: int) -> Experiment:
        context = {f"key{at}": list(range(count)) for at, count in enumerate(self.values)}
        privacy = {"epsilon": self.epsilon, "low": 0, "high": 1, "context": context}
        arms = [str(arm) for arm in range(self.arms)]
        given = {"arms": arms, "privacy": privacy, "goal": self.goal}
        settings = ExperimentSettings.model_validate(given)
        return Experiment(Log(1, 1), "private", 0, seed_from(seed), settings, Catalog(settings))


def play(world: World, means: Floats, seed: int) -> Iterator[tuple[ArmTable, CellAnalysis]]:
    """Each table, and what is known after its reports."""
    experiment, rng = world.experiment(seed), np.random.default_rng([seed, 1])
    terms, count = terms_of(experiment), world.people_a_day // _TABLES_A_DAY
    sums, span = CellSums.empty(terms.cells), DAY // _TABLES_A_DAY
    for step in range(world.days * _TABLES_A_DAY):
        table = next_table(experiment, sums, step * span)
        swing = 1 + world.swing * np.sin(2 * np.pi * step / (7 * _TABLES_A_DAY))
        sizes = np.array([swing, *[1.0] * (world.cells - 1)])
        plays = table.probabilities * sizes[:, None] / sizes.sum()
        rates = means + world.rate * (swing - 1)
        law = np.stack([plays * (1 - rates), plays * rates], axis=2).ravel()
        subsets = _subsets(SubsetSelection(world.epsilon, *plays.shape), law, count, rng)
        numbers, times = np.arange(count) + step * count, step * span + np.arange(count)
        sums = sums.with_reports([Reports(table, numbers, times, subsets)], terms)
        experiment.state.draws += count
        yield table, analysis_of(experiment, sums, (step + 1) * span)


def _subsets(
    mechanism: SubsetSelection, law: Floats, count: int, rng: np.random.Generator
) -> Bools:
    """Each report has the symbols with the lowest keys, and its own is put first or last."""
    keys = rng.random((count, mechanism.symbols), np.float32)
    is_kept = rng.random(count) < mechanism.own_probability
    keys[np.arange(count), rng.choice(len(law), count, p=law)] = np.where(is_kept, -1, 2)
    found: Bools = keys < np.sort(keys, axis=1)[:, [mechanism.size]]
    return found


def regret(world: World, seed: int) -> float:
    """As a share of uniform play's."""
    means = world.means(np.random.default_rng(seed))
    losses = means.max(axis=1, keepdims=True) - means
    each = [(table.probabilities * losses).sum() for table, _ in play(world, means, seed)]
    return float(np.mean(each) / (losses.sum() / world.arms))


def has_false_winner(world: World, seed: int) -> bool:
    """In any cell, any value of a key or overall, at any day's look."""
    means = world.means(np.random.default_rng(seed))
    for step, (_, analysis) in enumerate(play(world, means, seed)):
        if step % _TABLES_A_DAY:
            segments = analysis.findings.segments.values()
            for findings in analysis.findings, *(one for by in segments for one in by.values()):
                is_right = world.best == "everywhere" and findings.winner == str(means[0].argmax())
                if findings.winner is not None and not is_right:
                    return True
    return False


def decisions_to_verdicts(world: World, seed: int) -> list[float]:
    """For each cell, until it names its winner."""
    found = [np.inf] * world.cells
    for _, analysis in play(world, world.means(np.random.default_rng(seed)), seed):
        for cell, findings in enumerate(analysis.by_cell):
            if findings.winner is not None:
                found[cell] = min(found[cell], analysis.sums.count)
        if np.isfinite(found).all():
            break
    return found


_REGRETS = [
    *(World(epsilon) for epsilon in (1, 2, 4)),
    *(World(epsilon, 0.05, 0.02) for epsilon in (2, 4)),
    World(2, best="everywhere"),
    World(2, swing=0.3),
]
_USELESS = [
    World(2, best="nowhere"),
    World(2, best="everywhere", gap=0.03),
    World(4, 0.05, best="nowhere", goal="decide", swing=0.3),
]
_PLANNED = [
    World(2, goal="decide"),
    World(4, 0.05, 0.03, goal="decide"),
    World(1, 0.3, 0.2, values=(3,), arms=2, people_a_day=4_000, goal="decide"),
    World(6, 0.1, 0.05, values=(3, 4), arms=3, people_a_day=20_000, goal="decide"),
]


def _name(world: World) -> str:
    usual = vars(World(0))
    return ", ".join(f"{key} {value}" for key, value in vars(world).items() if value != usual[key])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["regret", "errors", "plan"], action="append")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="Of the first run.")
    parser.add_argument("--quick", action="store_true", help="Only check that it runs.")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + (2 if options.quick else options.runs))
    parts = options.only or ["regret", "errors", "plan"]
    smaller: dict[str, Any] = {"days": 1, "people_a_day": 2_000} if options.quick else {}

    for world in (replace(one, **smaller) for one in _REGRETS if "regret" in parts):
        found = [regret(world, seed) for seed in seeds]
        error = stdev(found) / len(found) ** 0.5
        print(f"{_name(world)}: regret {mean(found):.3f} ± {error:.3f}", flush=True)
    for world in (replace(one, **smaller) for one in _USELESS if "errors" in parts):
        wrong = sum(has_false_winner(world, seed) for seed in seeds)
        print(f"{_name(world)}: a false winner in {wrong} of {len(seeds)} runs", flush=True)
    for world in (replace(one, **smaller) for one in _PLANNED if "plan" in parts):
        measured = median(one for seed in seeds for one in decisions_to_verdicts(world, seed))
        plan = CellPlan(world.epsilon, world.cells, world.arms, world.rate + world.gap / 2)
        planned = plan.decisions_to_decide(world.gap)
        print(f"{_name(world)}: median {measured:,.0f}, planned {planned:,.0f}", flush=True)


if __name__ == "__main__":
    main()
