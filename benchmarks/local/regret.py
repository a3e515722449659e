"""Local decisions against `/act` on real tables: `python -m benchmarks.local.regret FOLDER`."""

import time
from itertools import islice
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.arena.events import Event, events
from benchmarks.local.stale import LocalPolicyBandit
from longarm import Bandit
from longarm_simulator.regret import Regret


def share(event: Event, seed: int, every: int | None) -> float:
    """Regret, as a share of uniform play's. Without `every`, the learner decides as in `/act`."""
    environment = event.scenario.build(event.length(None), np.random.default_rng(seed))
    arms = [arm.name for arm in environment.arms]
    settings: Any = {"arms": arms, "objective": environment.objective, "seed": seed}
    bandit = LocalPolicyBandit(every, clock=time.time, **settings) if every else Bandit(**settings)
    regret = Regret(environment.objective)
    while rounds := list(islice(environment.rounds, event.batch)):
        decisions = [bandit.act(context=one.context) for one in rounds]
        for one, decision in zip(rounds, decisions, strict=True):
            regret.record(one, played := arms.index(decision.arm))
            bandit.feedback(decision, **{environment.objective: float(one.outcomes[played])})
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
