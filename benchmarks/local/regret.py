"""Local decisions against `/act` on real tables: `python -m benchmarks.local.regret FOLDER`."""

from itertools import islice
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Annotated

import numpy as np
import typer

from benchmarks.arena.events import Event, events
from benchmarks.in_memory import InMemory
from benchmarks.local.stale import Stale
from longarm.decisions.lifecycle import FeedbackGiven
from longarm.decisions.model import OBJECTIVE
from longarm_simulator.regret import Regret


def share(event: Event, seed: int, every: int | None) -> float:
    """Regret, as a share of uniform play's. Without `every`, the server decides."""
    environment = event.scenario.build(event.length(None), np.random.default_rng(seed))
    settings = {"arms": [arm.name for arm in environment.arms], "objective": environment.objective}
    service = Stale(settings, seed, every) if every else InMemory(settings, seed)
    regret = Regret(environment.objective)
    while rounds := list(islice(environment.rounds, event.batch)):
        decisions = [service.decide(0, one.context) for one in rounds]
        for one, decision in zip(rounds, decisions, strict=True):
            regret.record(one, decision.choice.index)
            outcome = float(one.outcomes[decision.choice.index])
            service.apply(decision, FeedbackGiven({OBJECTIVE: outcome}), 0)
    return regret.total / regret.uniform_total


def main(
    data: Annotated[Path, typer.Argument(help="The arena's folder of public data.")],
    every: Annotated[int, typer.Option(min=1, help="Decisions that each policy makes.")] = 100,
    seeds: Annotated[int, typer.Option(min=1)] = 1,
    first_seed: int = 0,
) -> None:
    print("| Table | `/act` | Local | Ratio |\n|---|--:|--:|--:|")
    ratios, runs = [], range(first_seed, first_seed + seeds)
    for name, event in events(data).items():
        if event.group == "tables":
            served, local = (
                fmean(share(event, seed, way) for seed in runs) for way in (None, every)
            )
            ratios.append(local / served)
            print(f"| {name} | {served:.3f} | {local:.3f} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | | | {geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    typer.run(main)
