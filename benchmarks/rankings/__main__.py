from itertools import product
from math import inf
from typing import Annotated

import numpy as np
import typer

from benchmarks.rankings.cost import ratios
from benchmarks.rankings.rankers import Longarm, Wabbit, regret_share
from longarm_simulator.environments.rankings import HomePage

_WORLDS = {"clicks": HomePage(200), "revenue": HomePage(200, revenue=True)}
_EXPLORING = "--epsilon 0.05", *(f"--squarecb --gamma_scale {n}" for n in (100, 300, 1000, 3000))
_TRIED = [f"-q ca {way} -l {rate}" for way, rate in product(_EXPLORING, (0.02, 0.1, 0.3, 1, 3))]
_TUNED = {
    "clicks": ("-q ca --squarecb --gamma_scale 300 -l 0.3", inf),
    "revenue": ("-q ca --squarecb --gamma_scale 300 -l 1", 1.0),
}
"""The best options, and the best cap on the reward, that `tune` found on seed 0."""

app = typer.Typer()


@app.command()
def regret(rounds: int = 5_000, seeds: int = 5, first_seed: int = 7000) -> None:
    """Print each ranker's regret as a share of uniform play's."""
    print("| Outcomes | `auto` | Vowpal Wabbit | Ratio |\n|---|--:|--:|--:|")
    for name, world in _WORLDS.items():
        ours, theirs = np.array(
            [
                [regret_share(ranker, world, rounds, seed) for ranker in rankers]
                for seed in range(first_seed, first_seed + seeds)
                for rankers in [(Longarm(seed), Wabbit(*_TUNED[name], seed))]
            ]
        ).T
        cells = (f"{one.mean():.2f} ± {one.std() / np.sqrt(seeds):.2f}" for one in (ours, theirs))
        print(f"| {name} | {' | '.join(cells)} | {ours.mean() / theirs.mean():.2f} |", flush=True)


@app.command()
def tune(rounds: int = 5_000, seeds: int = 2) -> None:
    """Try Vowpal Wabbit's settings, on seeds of their own."""
    for (name, world), options in product(_WORLDS.items(), _TRIED):
        for cap in (1.0, 5.0) if world.revenue else (inf,):
            shares = [regret_share(Wabbit(options, cap, s), world, rounds, s) for s in range(seeds)]
            print(f"{name}, {options}, cap {cap}: {np.mean(shares):.3f}", flush=True)


@app.command()
def cost(turns: Annotated[int, typer.Option(min=1)] = 300) -> None:
    """The time of a ranking of 10 from 200 arms, over that of one choice."""
    for name, ratio in ratios(turns).items():
        print(f"{name}: {ratio:.2f}")


app()
